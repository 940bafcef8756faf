#include "formats/markup/xml.h"

#include <pugixml.hpp>

#include <sstream>

#include "base/text.h"

namespace muster::markup {
namespace {

std::string saved(const pugi::xml_document& document, unsigned format) {
  std::ostringstream text;
  document.save(text, "  ", format);
  return std::move(text).str();
}

}  // namespace

Element Element::add(const char* tag, std::string_view text) const {
  return Element(pugi::xml_node(node_).append_child(tag).internal_object()).write(text);
}

Element Element::set(const char* attribute, std::string_view value) const {
  pugi::xml_node(node_).append_attribute(attribute) = printable(value).c_str();
  return *this;
}

Element Element::write(std::string_view text) const {
  if (text.empty()) return *this;
  const Strings lines = each_of(split(text, '\n'), printable);
  pugi::xml_node(node_).append_child(pugi::node_pcdata).set_value(join(lines, "\n").c_str());
  return *this;
}

Document::Document() : document_(std::make_unique<pugi::xml_document>()) {}
Document::~Document() = default;

Element Document::top() const { return Element(document_->internal_object()); }

std::string Document::as_xml() const { return saved(*document_, pugi::format_default); }

std::string Document::as_html() const {
  return saved(*document_,
               pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
}

}  // namespace muster::markup
