#include "formats/cel/compare.h"

#include <algorithm>

#include "formats/cel/failure.h"

namespace muster::cel {
namespace {

std::partial_ordering order_numbers(const Value& a, const Value& b) {
  // The conformance suite has an integer rounded to a double here: 2^63 - 1 is not below 2^63 as a double.
  if (a.is(Kind::kDouble) || b.is(Kind::kDouble)) return a.number() <=> b.number();
  const bool a_negative = a.is(Kind::kInt) && a.integer() < 0;
  const bool b_negative = b.is(Kind::kInt) && b.integer() < 0;
  if (a_negative != b_negative) return b_negative <=> a_negative;
  // Two's complement keeps the order of numbers of one sign.
  return a.unsigned_integer() <=> b.unsigned_integer();
}

bool equal_entries(const Value::Entry& a, const Value::Entry& b) {
  return equal(a.key, b.key) && equal(a.value, b.value);
}

}  // namespace

bool equal(const Value& a, const Value& b) {
  if (can_order(a, b)) return std::is_eq(order(a, b));
  if (a.kind() != b.kind()) return false;
  switch (a.kind()) {
    case Kind::kList:
      return std::ranges::equal(a.items(), b.items(), equal);
    case Kind::kMap:
      return std::ranges::equal(a.entries(), b.entries(), equal_entries);
    case Kind::kType:
      return a.named_kind() == b.named_kind();
    case Kind::kOptional:
      if (a.content() == nullptr || b.content() == nullptr) return a.content() == b.content();
      return equal(*a.content(), *b.content());
    default:
      return true;
  }
}

bool can_order(const Value& a, const Value& b) {
  if (a.is_number()) return b.is_number();
  return a.kind() == b.kind() && (a.is(Kind::kString) || a.is(Kind::kBytes) || a.is(Kind::kBool) ||
                                  a.is(Kind::kTimestamp) || a.is(Kind::kDuration));
}

std::partial_ordering order(const Value& a, const Value& b) {
  if (!can_order(a, b)) fail("cannot order " + a.type_name() + " and " + b.type_name());
  if (a.is_number()) return order_numbers(a, b);
  if (a.is(Kind::kString) || a.is(Kind::kBytes)) return a.text() <=> b.text();
  if (a.is(Kind::kTimestamp)) return a.timestamp() <=> b.timestamp();
  return a.integer() <=> b.integer();
}

}  // namespace muster::cel
