#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <cstring>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/doc/builder.h"
#include "formats/doc/parse.h"

namespace muster {
namespace {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's names.

/// RapidJSON's events carry no position, so the input counts its lines.
struct JsonInput : rapidjson::MemoryStream {
  using MemoryStream::MemoryStream;
  int line = 1;
};

}  // namespace
}  // namespace muster

/// The reader then works on a copy, which stays in registers.
template <>
struct rapidjson::StreamTraits<muster::JsonInput> {
  enum { copyOptimization = 1 };
};

namespace muster {
namespace {

/// RapidJSON finds this by its argument. JSON has line feeds only between its tokens.
void SkipWhitespace(JsonInput& input) {
  const char* at = input.src_;
  while (at != input.end_ && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
    input.line += *at++ == '\n' ? 1 : 0;
    // Half of what kubectl prints is indentation.
    while (input.end_ - at >= 4 && std::memcmp(at, "    ", 4) == 0) at += 4;
  }
  input.src_ = at;
}

struct JsonEvents : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonEvents> {
  DocBuilder builder;
  const JsonInput& input;

  [[noreturn]] void refuse(std::string_view cause) const {
    builder.fail(input.line, "not valid JSON: " + std::string(cause));
  }
  std::string checked(std::string_view text) const {
    if (find_invalid_utf8(text)) refuse("a string is not UTF-8");
    return std::string(text);
  }
  bool scalar(Doc doc) {
    builder.value(std::move(doc), input.line);
    return true;
  }
  bool open(Doc container) {
    builder.open(std::move(container), input.line);
    return true;
  }
  bool close() {
    Doc doc = builder.close();
    const int first_line = doc.line();
    builder.value(std::move(doc), first_line);
    return true;
  }

  bool Null() { return scalar({}); }
  bool Bool(bool value) { return scalar(value); }
  /// RapidJSON's own conversion may be off in the last digit.
  bool RawNumber(const char* digits, size_t size, bool /*copy*/) {
    if (const auto whole = parse_int({digits, size})) return scalar(*whole);
    const auto number = parse_double({digits, size});
    if (!number) refuse("a number is out of range");
    return scalar(*number);
  }
  bool String(const char* text, size_t size, bool /*copy*/) { return scalar(checked({text, size})); }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    builder.key(checked({text, size}), input.line);
    return true;
  }
  bool StartObject() { return open(Doc::object()); }
  bool StartArray() { return open(Doc::array()); }
  bool EndObject(size_t /*size*/) { return close(); }
  bool EndArray(size_t /*size*/) { return close(); }
};

// NOLINTEND(readability-identifier-naming)

}  // namespace

Doc parse_json(std::string_view text, std::string_view source, const ItemTaker& take_item) {
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  JsonInput input(text.data(), text.size());
  JsonEvents events{.builder = DocBuilder(source, take_item), .input = input};
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(input, events);
  if (result.IsError()) {
    const bool is_cut_off =
        input.Tell() == text.size() && result.Code() != rapidjson::kParseErrorDocumentEmpty;
    events.refuse(is_cut_off ? "unexpected end of input" : to_lower(GetParseError_En(result.Code())));
  }
  // RapidJSON takes a NUL for the end.
  if (input.Tell() < text.size()) events.refuse("a NUL follows the value");
  return events.builder.take_root();
}

}  // namespace muster
