#pragma once

#include "formats/cel/value.h"

namespace muster::cel {

// Both look inside a container that is an optional, and throw Failure.

/// `container[key]`. The result is an optional if `optional` is set or the container is one.
Value element(const Value& container, const Value& key, bool optional);
/// `has(container.field)`.
bool has_field(const Value& container, const Value& field);

}  // namespace muster::cel
