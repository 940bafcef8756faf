#pragma once

#include <string_view>

#include "formats/cel/node.h"

namespace muster::cel {

/// The syntax tree of `source`, in which operators and macros are still calls. Throws Failure.
Expr parse(std::string_view source);

}  // namespace muster::cel
