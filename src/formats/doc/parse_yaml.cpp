#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/doc/builder.h"
#include "formats/doc/parse.h"

namespace muster {
namespace {

Doc plain_scalar(const std::string& text) {
  Doc doc = text;
  if (text == "true" || text == "True" || text == "TRUE") {
    doc = true;
  } else if (text == "false" || text == "False" || text == "FALSE") {
    doc = false;
  } else if (const auto whole = parse_int(text)) {
    doc = *whole;
  } else if (const auto number = parse_double(text)) {
    doc = *number;
  }
  if (!doc.is_string()) doc.set_spelling(text);
  return doc;
}

struct Extent {
  size_t bytes = 64;
  size_t depth = 1;
};

Extent extent_of(const Doc& doc) {
  Extent extent;
  const auto include = [&](const Doc& child) {
    const Extent inner = extent_of(child);
    extent.bytes += inner.bytes;
    extent.depth = std::max(extent.depth, inner.depth + 1);
  };
  extent.bytes += doc.text().size();
  for (const Doc& item : doc.items()) include(item);
  for (const auto& [key, value] : doc.members()) {
    extent.bytes += key.size();
    include(value);
  }
  return extent;
}

/// Resolves `<<`: the map's own keys win, then those of earlier sources.
void apply_merge_key(Doc& map) {
  if (!map.has("<<")) return;
  const Doc sources = map["<<"].is_array() ? map["<<"] : Doc::array({map["<<"]});
  map.erase("<<");
  std::set<std::string> present;
  for (const auto& member : map.members()) present.insert(member.key);
  for (const Doc& source : sources.items()) {
    for (const auto& [key, value] : source.members()) {
      if (present.insert(key).second) map.add(key, value);
    }
  }
}

class YamlEvents final : public YAML::EventHandler {
 public:
  explicit YamlEvents(std::string_view source) : builder_(source) {}
  DocBuilder& builder() { return builder_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On some stray tokens yaml-cpp 0.7 starts empty documents for ever.
    if (mark.pos == document_start_) builder_.fail(mark.line + 1, "not valid YAML: unexpected character");
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { put({}, mark.line + 1, anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    put(tag == "?" ? plain_scalar(value) : Doc(value), mark.line + 1, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) builder_.fail(mark.line + 1, "an alias stands inside its own anchor");
    charge_copy(found->second, mark.line + 1);
    put(found->second, mark.line + 1, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Doc::array(), mark.line + 1, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Doc::object(), mark.line + 1, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  void open(Doc container, int line, YAML::anchor_t anchor) {
    if (builder_.wants_key())
      builder_.fail(line, "a key must be plain text; if this is a template's {{ ... }}, render it first");
    builder_.open(std::move(container), line);
    open_anchors_.push_back(anchor);
  }

  void close() {
    Doc doc = builder_.close();
    apply_merge_key(doc);
    const YAML::anchor_t anchor = open_anchors_.back();
    open_anchors_.pop_back();
    const int line = doc.line();
    put(std::move(doc), line, anchor);
  }

  void put(Doc doc, int line, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge_copy(doc, line);
      anchors_[anchor] = doc;
    }
    if (builder_.wants_key()) {
      // Two such keys could become the same key in JSON.
      if (find_invalid_utf8(doc.text())) builder_.fail(line, "a key is not UTF-8: save the file as UTF-8");
      builder_.key(doc.text(), line);
    } else {
      builder_.value(std::move(doc), line);
    }
  }

  void charge_copy(const Doc& doc, int line) {
    const Extent extent = extent_of(doc);
    copied_bytes_ += extent.bytes;
    if (copied_bytes_ > kMaxAliasBytes)
      builder_.fail(line, "aliases expand to more than the limit of 64 MiB");
    if (builder_.depth() + extent.depth > kMaxNesting)
      builder_.fail(line, fmt::format("nested more than {} deep", kMaxNesting));
  }

  DocBuilder builder_;
  std::map<YAML::anchor_t, Doc> anchors_;
  std::vector<YAML::anchor_t> open_anchors_;
  size_t copied_bytes_ = 0;
  int document_start_ = -1;
};

/// Names the usual reasons behind yaml-cpp's terse messages.
std::string yaml_hint(std::string_view text, int line) {
  const std::vector<std::string_view> lines = split(text, '\n');
  for (int at = std::max(line - 1, 1); at <= line + 1 && at <= std::ssize(lines); ++at) {
    const std::string_view content = lines[at - 1];
    if (contains(content, "{{"))
      return fmt::format(" (line {} holds a template's {{{{ ... }}}}: render it first)", at);
    if (content.starts_with("```")) return fmt::format(" (line {} is a Markdown code fence: remove it)", at);
    if (contains(content, "\xC2\xA0"))
      return fmt::format(" (line {} holds a no-break space, as text copied from a web page may)", at);
    if (contains(content.substr(0, content.find_first_not_of(" \t")), "\t"))
      return fmt::format(" (line {} is indented with a tab: use spaces)", at);
  }
  return "";
}

}  // namespace

std::vector<Doc> parse_yaml(std::string_view text, std::string_view source) {
  std::istringstream stream{std::string(text)};
  YamlEvents events(source);
  std::vector<Doc> documents;
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(events);) {
      if (Doc doc = events.builder().take_root(); !doc.is_null()) documents.push_back(std::move(doc));
    }
  } catch (const YAML::Exception& error) {
    const int line = error.mark.line + 1;
    events.builder().fail(line, fmt::format("not valid YAML: {}{}", error.msg, yaml_hint(text, line)));
  }
  return documents;
}

}  // namespace muster
