#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace pugi {
class xml_document;
struct xml_node_struct;
}  // namespace pugi

namespace muster::markup {

/// A handle on an element of a Document. Whatever is passed as text or as an attribute's value stays text.
class Element {
 public:
  explicit Element(pugi::xml_node_struct* node) : node_(node) {}

  /// Returns the new child.
  Element add(const char* tag, std::string_view text = {}) const;
  /// Each returns this element. Line feeds stay in text.
  Element set(const char* attribute, std::string_view value) const;
  Element write(std::string_view text) const;

 private:
  pugi::xml_node_struct* node_;
};

class Document {
 public:
  Document();
  ~Document();
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  Element top() const;
  std::string as_xml() const;
  /// With an end tag for every element, so it should hold none of HTML's void ones.
  std::string as_html() const;

 private:
  std::unique_ptr<pugi::xml_document> document_;
};

}  // namespace muster::markup
