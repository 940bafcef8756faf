#pragma once

#include "formats/cel/failure.h"
#include "formats/cel/value.h"

namespace muster::cel {

// Each throws Failure.

/// Where `item` first is in `items`, or -1.
int64_t index_in(const Value::List& items, const Value& item, Budget& budget);
/// `items` in the order of `keys`, which has a key for each. Items with equal keys keep their order.
Value sort_by(const Value::List& items, const Value::List& keys, Budget& budget);
/// The first of the least or greatest items; NaN if one of them is.
Value extreme(const Value::List& items, bool greatest);

}  // namespace muster::cel
