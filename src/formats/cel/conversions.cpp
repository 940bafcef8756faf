
#include <charconv>

#include "base/bytes/bytes.h"
#include "base/encoding.h"
#include "formats/cel/functions.h"
#include "formats/cel/lexer.h"
#include "formats/cel/print.h"
#include "formats/cel/unicode.h"

namespace muster::cel {
namespace {

[[noreturn]] void fail_conversion(const Value& value, const std::string& type) {
  fail("cannot convert " + brief(value) + " to " + type);
}

Value unchanged(const Call& c) { return c[0]; }
Value printed(const Call& c) { return print(c[0]); }

template <class Int>
Value string_to_integer(const Call& c) {
  std::string_view text = c[0].text();
  if (std::is_signed_v<Int> && text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Int result = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), result);
  if (error != std::errc() || end != text.end())
    fail_conversion(c[0], std::is_signed_v<Int> ? "int" : "uint");
  return result;
}

Value uint_to_int(const Call& c) {
  if (c[0].integer() < 0) fail_conversion(c[0], "int: out of range");
  return c[0].integer();
}

Value int_to_uint(const Call& c) {
  if (c[0].integer() < 0) fail_conversion(c[0], "uint: out of range");
  return c[0].unsigned_integer();
}

Value double_to_int(const Call& c) {
  // The language leaves out both ends, although -2^63 would fit.
  const bool inside = c[0].number() > -0x1p63 && c[0].number() < 0x1p63;
  if (!inside) fail_conversion(c[0], "int: out of range");
  return static_cast<int64_t>(c[0].number());
}

Value double_to_uint(const Call& c) {
  const bool inside = c[0].number() >= 0 && c[0].number() < 0x1p64;
  if (!inside) fail_conversion(c[0], "uint: out of range");
  return static_cast<uint64_t>(c[0].number());
}

Value string_to_double(const Call& c) {
  const std::optional<double> number = read_double(c[0].text());
  if (!number) fail_conversion(c[0], "double");
  return *number;
}

Value string_to_bool(const Call& c) {
  const std::string& s = c[0].text();
  if (s == "true" || s == "True" || s == "TRUE" || s == "t" || s == "T" || s == "1") return true;
  if (s == "false" || s == "False" || s == "FALSE" || s == "f" || s == "F" || s == "0") return false;
  fail_conversion(c[0], "bool");
}

Value bytes_to_string(const Call& c) {
  if (find_invalid_utf8(c[0].text())) fail_conversion(c[0], "string: not UTF-8");
  return c[0].text();
}

Value decode_base64(const Call& c) {
  try {
    return Value::bytes(from_base64(c[0].text()));
  } catch (const InvalidInput&) {
    fail(brief(c[0]) + " is not base64");
  }
}

constexpr Overload kConversions[] = {
    {"dyn", "*", unchanged, Overload::Cost::kOwn},
    {"type", "*", [](const Call& c) { return Value::type(c[0].kind()); }, Overload::Cost::kOwn},
    {"bool", "b", unchanged},
    {"bool", "s", string_to_bool},
    {"int", "i", unchanged},
    {"int", "u", uint_to_int},
    {"int", "d", double_to_int},
    {"int", "s", string_to_integer<int64_t>},
    {"int", "T", [](const Call& c) -> Value { return c[0].timestamp().seconds; }},
    {"int", "D", [](const Call& c) -> Value { return c[0].integer(); }},
    {"uint", "u", unchanged},
    {"uint", "i", int_to_uint},
    {"uint", "d", double_to_uint},
    {"uint", "s", string_to_integer<uint64_t>},
    {"double", "n", [](const Call& c) -> Value { return c[0].number(); }},
    {"double", "s", string_to_double},
    {"string", "s", unchanged},
    {"string", "b", printed},
    {"string", "i", printed},
    {"string", "u", printed},
    {"string", "T", printed},
    {"string", "D", printed},
    {"string", "d", [](const Call& c) -> Value { return print_double(c[0].number()); }},
    {"string", "y", bytes_to_string},
    {"bytes", "y", unchanged},
    {"bytes", "s", [](const Call& c) { return Value::bytes(c[0].text()); }},
    {"base64.encode", "y", [](const Call& c) -> Value { return to_base64(c[0].text()); }},
    {"base64.decode", "s", decode_base64},
};

}  // namespace

Overloads conversion_overloads() { return kConversions; }

}  // namespace muster::cel
