#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "base/text.h"
#include "formats/cel/functions.h"
#include "formats/cel/print.h"
#include "formats/cel/unicode.h"

namespace muster::cel {
namespace {

constexpr int kDefaultPrecision = 6;
constexpr int kMostDecimals = 100;

std::string in_base(const Value& integer, int base) {
  std::array<char, 65> digits{};
  char* end = integer.is(Kind::kInt)
                  ? std::to_chars(digits.begin(), digits.end(), integer.integer(), base).ptr
                  : std::to_chars(digits.begin(), digits.end(), integer.unsigned_integer(), base).ptr;
  return {digits.data(), end};
}

std::string with_decimals(double number, std::chars_format style, int precision) {
  if (!std::isfinite(number)) return print_double(number);
  std::array<char, 320 + kMostDecimals> digits{};  // The largest double has 309 digits before the point.
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, style, precision).ptr};
}

/// Spends what printing `value` may write beyond its weight: a double has up to 326 digits, and a
/// container copies the text of its parts.
void spend_on_printing(const Value& value, Budget& budget) {
  if (value.is(Kind::kDouble)) budget.spend_on_text(print(value).size());
  if (value.depth() == 0) return;
  budget.spend(value.weight());
  if (value.is(Kind::kOptional)) return spend_on_printing(*value.content(), budget);
  if (value.is(Kind::kList)) {
    for (const Value& item : value.items()) spend_on_printing(item, budget);
    return;
  }
  for (const Value::Entry& entry : value.entries()) spend_on_printing(entry.value, budget);
}

std::string format_clause(char verb, int precision, const Value& value) {
  const bool integer = value.is(Kind::kInt) || value.is(Kind::kUint);
  const bool text = value.is(Kind::kString) || value.is(Kind::kBytes);
  if (verb == 's' || (verb == 'd' && value.is_number())) return print(value);
  if ((verb == 'f' || verb == 'e') && value.is_number()) {
    return with_decimals(value.number(),
                         verb == 'f' ? std::chars_format::fixed : std::chars_format::scientific, precision);
  }
  if ((verb == 'x' || verb == 'X') && (integer || text)) {
    const std::string digits = integer ? in_base(value, 16) : absl::BytesToHexString(value.text());
    return verb == 'X' ? absl::AsciiStrToUpper(digits) : digits;
  }
  if (verb == 'o' && integer) return in_base(value, 8);
  if (verb == 'b' && (integer || value.is(Kind::kBool))) return in_base(value, 2);
  fail(fmt::format("%{} cannot format {}", verb, value.type_name()));
}

/// Takes ".N" from the start of `rest`, if it is there.
int take_precision(std::string_view& rest) {
  if (!rest.starts_with('.')) return kDefaultPrecision;
  unsigned precision = 0;
  const auto [end, error] = std::from_chars(rest.begin() + 1, rest.end(), precision);
  if (error != std::errc() || precision > kMostDecimals)
    fail(fmt::format("a precision is a number from 0 to {}", kMostDecimals));
  rest = {end, rest.end()};
  return static_cast<int>(precision);
}

Value format_string(const Call& c) {
  constexpr std::string_view kVerbs = "sdfexXob";
  std::string_view rest = c[0].text();
  const Value::List& values = c[1].items();
  size_t used = 0;
  std::string out;
  for (size_t percent = 0; (percent = rest.find('%')) != std::string_view::npos; rest.remove_prefix(1)) {
    out += rest.substr(0, percent);
    rest.remove_prefix(percent + 1);
    if (rest.starts_with('%')) {
      out += '%';
      continue;
    }
    const int precision = take_precision(rest);
    if (rest.empty() || kVerbs.find(rest.front()) == std::string_view::npos) {
      fail(fmt::format("unknown clause '%{}'; there are %s %d %f %e %x %X %o %b and %%",
                       printable(*Characters(rest))));
    }
    if (used == values.size()) fail("the format has more clauses than its " + count_of(used, "value"));
    spend_on_printing(values[used], c.budget);
    const std::string clause = format_clause(rest.front(), precision, values[used++]);
    c.budget.spend_on_text(clause.size());
    out += clause;
  }
  return out.append(rest);
}

constexpr Overload kFormatFunctions[] = {{".format", "sl", format_string}};

}  // namespace

Overloads format_overloads() { return kFormatFunctions; }

}  // namespace muster::cel
