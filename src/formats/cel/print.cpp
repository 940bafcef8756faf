#include "formats/cel/print.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/cel/times.h"
#include "formats/cel/unicode.h"

namespace muster::cel {
namespace {

using Printer = std::string (*)(const Value&);

std::string print_list(const Value& list, Printer printer) {
  const Strings items = each_of(list.items(), [&](const Value& item) { return printer(item); });
  return "[" + join(items, ", ") + "]";
}

std::string print_map(const Value& map, Printer printer) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const auto& [key, value] : map.entries()) pairs.emplace_back(printer(key), printer(value));
  std::sort(pairs.begin(), pairs.end());
  Strings entries;
  for (const auto& [key, value] : pairs) entries.push_back(fmt::format("{}: {}", key, value));
  return "{" + join(entries, ", ") + "}";
}

std::string print_optional(const Value& optional, Printer printer) {
  return optional.content() == nullptr ? "optional.none()"
                                       : "optional.of(" + printer(*optional.content()) + ")";
}

std::string print_fixed(double number) {
  if (!std::isfinite(number)) return print_double(number);
  std::array<char, 400> digits{};  // The smallest double has 324 decimals.
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr};
}

std::string double_source(double number) {
  const std::string text = print_double(number);
  if (!std::isfinite(number)) return "double(\"" + text + "\")";
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

void append_escaped(std::string& out, char c) {
  constexpr std::string_view kPlain = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view kEscaped = "abfnrtv\\\"";
  const size_t special = kPlain.find(c);
  if (special != std::string_view::npos) out += '\\';
  out += special == std::string_view::npos ? c : kEscaped[special];
}

std::string string_source(std::string_view text) {
  const std::string quoted = quote(text);
  std::string out;
  for (const std::string_view character : Characters(quoted)) {
    const char32_t code = code_point(character);
    const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    out += control ? fmt::format("\\x{:02x}", static_cast<uint32_t>(code)) : character;
  }
  return out;
}

std::string bytes_source(std::string_view bytes) {
  std::string out = "b\"";
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte >= 0x7f) {
      out += fmt::format("\\x{:02x}", byte);
    } else {
      append_escaped(out, c);
    }
  }
  return out + '"';
}

}  // namespace

std::string print(const Value& value) {
  switch (value.kind()) {
    case Kind::kNull:
      break;
    case Kind::kBool:
      return value.boolean() ? "true" : "false";
    case Kind::kInt:
      return std::to_string(value.integer());
    case Kind::kUint:
      return std::to_string(value.unsigned_integer());
    case Kind::kDouble:
      return print_fixed(value.number());
    case Kind::kString:
      return value.text();
    case Kind::kBytes:
      return repair_utf8(value.text());
    case Kind::kList:
      return print_list(value, print);
    case Kind::kMap:
      return print_map(value, print);
    case Kind::kType:
      return std::string(Value::name_of(value.named_kind()));
    case Kind::kOptional:
      return print_optional(value, print);
    case Kind::kTimestamp:
      return print_timestamp(value.timestamp());
    case Kind::kDuration:
      return print_duration(value.integer());
  }
  return "null";
}

std::string to_source(const Value& value) {
  switch (value.kind()) {
    case Kind::kUint:
      return print(value) + "u";
    case Kind::kDouble:
      return double_source(value.number());
    case Kind::kString:
      return string_source(value.text());
    case Kind::kBytes:
      return bytes_source(value.text());
    case Kind::kList:
      return print_list(value, to_source);
    case Kind::kMap:
      return print_map(value, to_source);
    case Kind::kOptional:
      return print_optional(value, to_source);
    case Kind::kTimestamp:
      return "timestamp(\"" + print(value) + "\")";
    case Kind::kDuration:
      return "duration(\"" + print(value) + "\")";
    default:
      return print(value);
  }
}

std::string brief(const Value& value) {
  constexpr size_t kLongest = 100;
  if (value.is(Kind::kString) || value.is(Kind::kBytes)) {
    if (value.text().size() <= kLongest) return to_source(value);
    const std::string start = value.text().substr(0, kLongest);
    return (value.is(Kind::kString) ? string_source(start) : bytes_source(start)) + "...";
  }
  return value.depth() > 0 ? "of type " + value.type_name() : to_source(value);
}

std::string print_double(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  return fmt::format("{}", number);
}

std::string quote(std::string_view text) {
  std::string out = "\"";
  for (const char c : repair_utf8(text)) append_escaped(out, c);
  return out + '"';
}

}  // namespace muster::cel
