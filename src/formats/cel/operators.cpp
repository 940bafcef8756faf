#include <algorithm>
#include <limits>

#include "formats/cel/compare.h"
#include "formats/cel/functions.h"
#include "formats/cel/lists.h"

namespace muster::cel {
namespace {

template <class Int>
Int operand_as(const Value& value) {
  return static_cast<Int>(value.unsigned_integer());
}

template <class Int>
[[noreturn]] void fail_overflow() {
  fail(std::is_signed_v<Int> ? "the result overflows an int" : "the result overflows a uint");
}

template <class Int>
Value add(const Call& c) {
  Int result = 0;
  if (__builtin_add_overflow(operand_as<Int>(c[0]), operand_as<Int>(c[1]), &result)) fail_overflow<Int>();
  return result;
}

template <class Int>
Value subtract(const Call& c) {
  Int result = 0;
  if (__builtin_sub_overflow(operand_as<Int>(c[0]), operand_as<Int>(c[1]), &result)) fail_overflow<Int>();
  return result;
}

template <class Int>
Value multiply(const Call& c) {
  Int result = 0;
  if (__builtin_mul_overflow(operand_as<Int>(c[0]), operand_as<Int>(c[1]), &result)) fail_overflow<Int>();
  return result;
}

template <class Int>
Int divisor(const Call& c) {
  if (c[1].integer() == 0) fail("division by zero");
  if (std::is_signed_v<Int> && c[0].integer() == std::numeric_limits<int64_t>::min() &&
      c[1].integer() == -1) {
    fail_overflow<Int>();
  }
  return operand_as<Int>(c[1]);
}

template <class Int>
Value divide(const Call& c) {
  return operand_as<Int>(c[0]) / divisor<Int>(c);
}

template <class Int>
Value modulo(const Call& c) {
  return operand_as<Int>(c[0]) % divisor<Int>(c);
}

Value negate(const Call& c) {
  if (c[0].integer() == std::numeric_limits<int64_t>::min()) fail_overflow<int64_t>();
  return -c[0].integer();
}

Value concatenate(const Call& c) {
  Value::List items;
  items.reserve(c[0].items().size() + c[1].items().size());
  for (size_t side = 0; side < 2; ++side)
    items.insert(items.end(), c[side].items().begin(), c[side].items().end());
  return items;
}

bool same(const Call& c) {
  c.budget.spend(std::min(c[0].weight(), c[1].weight()) - 1);
  return equal(c[0], c[1]);
}

Value in_map(const Call& c) {
  c.budget.spend(c[0].weight());
  return c[1].find(c[0]) != nullptr;
}

constexpr Overload kOperators[] = {
    {"!", "b", [](const Call& c) -> Value { return !c[0].boolean(); }},
    {"==", "**", [](const Call& c) -> Value { return same(c); }, Overload::Cost::kOwn},
    {"!=", "**", [](const Call& c) -> Value { return !same(c); }, Overload::Cost::kOwn},
    {"<", "**", [](const Call& c) -> Value { return std::is_lt(order(c[0], c[1])); }},
    {"<=", "**", [](const Call& c) -> Value { return std::is_lteq(order(c[0], c[1])); }},
    {">", "**", [](const Call& c) -> Value { return std::is_gt(order(c[0], c[1])); }},
    {">=", "**", [](const Call& c) -> Value { return std::is_gteq(order(c[0], c[1])); }},
    {"in", "*l", [](const Call& c) -> Value { return index_in(c[1].items(), c[0], c.budget) >= 0; },
     Overload::Cost::kOwn},
    {"in", "*m", in_map, Overload::Cost::kOwn},
    {"+", "ii", add<int64_t>},
    {"+", "uu", add<uint64_t>},
    {"+", "dd", [](const Call& c) -> Value { return c[0].number() + c[1].number(); }},
    {"+", "ss", [](const Call& c) -> Value { return c[0].text() + c[1].text(); }},
    {"+", "yy", [](const Call& c) { return Value::bytes(c[0].text() + c[1].text()); }},
    {"+", "ll", concatenate},
    {"-", "ii", subtract<int64_t>},
    {"-", "uu", subtract<uint64_t>},
    {"-", "dd", [](const Call& c) -> Value { return c[0].number() - c[1].number(); }},
    {"-", "i", negate},
    {"-", "d", [](const Call& c) -> Value { return -c[0].number(); }},
    {"*", "ii", multiply<int64_t>},
    {"*", "uu", multiply<uint64_t>},
    {"*", "dd", [](const Call& c) -> Value { return c[0].number() * c[1].number(); }},
    {"/", "ii", divide<int64_t>},
    {"/", "uu", divide<uint64_t>},
    {"/", "dd", [](const Call& c) -> Value { return c[0].number() / c[1].number(); }},
    {"%", "ii", modulo<int64_t>},
    {"%", "uu", modulo<uint64_t>},
};

}  // namespace

Overloads operator_overloads() { return kOperators; }

}  // namespace muster::cel
