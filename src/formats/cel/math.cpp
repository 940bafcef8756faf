#include <cmath>

#include "formats/cel/functions.h"
#include "formats/cel/lists.h"

namespace muster::cel {
namespace {

/// The resolver has put several arguments into a list.
template <bool Greatest>
Value extreme_number(const Call& c) {
  if (c[0].is_number()) return c[0];
  for (const Value& item : c[0].items()) {
    if (!item.is_number()) fail("expected numbers, but found " + item.type_name());
  }
  return extreme(c[0].items(), Greatest);
}

Value absolute_int(const Call& c) {
  if (c[0].integer() == INT64_MIN) fail("the result overflows an int");
  return std::abs(c[0].integer());
}

Value sign_of(const Call& c) {
  const double number = c[0].number();
  const int sign = number > 0 ? 1 : number < 0 ? -1 : 0;
  if (c[0].is(Kind::kInt)) return sign;
  if (c[0].is(Kind::kUint)) return static_cast<uint64_t>(sign);
  return std::isnan(number) ? number : sign;
}

/// `bits` with the type of the first argument.
Value with_bits(const Call& c, uint64_t bits) {
  return c[0].is(Kind::kInt) ? Value(static_cast<int64_t>(bits)) : Value(bits);
}

template <class Operation>
Value bitwise(const Call& c) {
  return with_bits(c, Operation()(c[0].unsigned_integer(), c[1].unsigned_integer()));
}

Value bit_not(const Call& c) { return with_bits(c, ~c[0].unsigned_integer()); }

/// Zeros come in from either side, also for a negative int.
template <bool Left>
Value bit_shift(const Call& c) {
  const int64_t places = c[1].integer();
  if (places < 0) fail("cannot shift by a negative number");
  const uint64_t bits = c[0].unsigned_integer();
  return with_bits(c, places >= 64 ? 0 : Left ? bits << places : bits >> places);
}

constexpr Overload kMathFunctions[] = {
    {"math.greatest", "n", extreme_number<true>},
    {"math.greatest", "l", extreme_number<true>},
    {"math.least", "n", extreme_number<false>},
    {"math.least", "l", extreme_number<false>},
    {"math.abs", "i", absolute_int},
    {"math.abs", "u", [](const Call& c) { return c[0]; }},
    {"math.abs", "d", [](const Call& c) -> Value { return std::abs(c[0].number()); }},
    {"math.sign", "n", sign_of},
    {"math.sqrt", "n", [](const Call& c) -> Value { return std::sqrt(c[0].number()); }},
    {"math.ceil", "d", [](const Call& c) -> Value { return std::ceil(c[0].number()); }},
    {"math.floor", "d", [](const Call& c) -> Value { return std::floor(c[0].number()); }},
    {"math.round", "d", [](const Call& c) -> Value { return std::round(c[0].number()); }},
    {"math.trunc", "d", [](const Call& c) -> Value { return std::trunc(c[0].number()); }},
    {"math.isNaN", "d", [](const Call& c) -> Value { return std::isnan(c[0].number()); }},
    {"math.isInf", "d", [](const Call& c) -> Value { return std::isinf(c[0].number()); }},
    {"math.isFinite", "d", [](const Call& c) -> Value { return std::isfinite(c[0].number()); }},
    {"math.bitAnd", "ii", bitwise<std::bit_and<>>},
    {"math.bitAnd", "uu", bitwise<std::bit_and<>>},
    {"math.bitOr", "ii", bitwise<std::bit_or<>>},
    {"math.bitOr", "uu", bitwise<std::bit_or<>>},
    {"math.bitXor", "ii", bitwise<std::bit_xor<>>},
    {"math.bitXor", "uu", bitwise<std::bit_xor<>>},
    {"math.bitNot", "i", bit_not},
    {"math.bitNot", "u", bit_not},
    {"math.bitShiftLeft", "ii", bit_shift<true>},
    {"math.bitShiftLeft", "ui", bit_shift<true>},
    {"math.bitShiftRight", "ii", bit_shift<false>},
    {"math.bitShiftRight", "ui", bit_shift<false>},
};

}  // namespace

Overloads math_overloads() { return kMathFunctions; }

}  // namespace muster::cel
