#pragma once

#include <string>
#include <string_view>

#include "formats/cel/failure.h"

namespace muster::cel {

/// Whether the second operand of this function is a regular expression.
bool takes_pattern(std::string_view function);
/// Throws Failure, blaming `offset`, if RE2 does not take `pattern`.
void check_pattern(const std::string& pattern, size_t offset, Budget& budget);

}  // namespace muster::cel
