#pragma once

#include <compare>

#include "formats/cel/value.h"

namespace muster::cel {

/// CEL's ==. Numbers of any type compare by value, other values of different types are unequal, and NaN
/// equals nothing.
bool equal(const Value& a, const Value& b);

/// Whether CEL's < takes this pair.
bool can_order(const Value& a, const Value& b);
/// Unordered if either is NaN. Throws Failure unless can_order.
std::partial_ordering order(const Value& a, const Value& b);

}  // namespace muster::cel
