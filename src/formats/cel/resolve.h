#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "base/text.h"
#include "formats/cel/node.h"

namespace muster::cel {

/// An expression that is ready to evaluate.
struct Resolved {
  Expr root;
  /// How many macro variables are in scope at once.
  size_t slots = 0;
  /// The caller's variables that it reads.
  std::set<std::string, std::less<>> variables;
};

/// When an unknown variable or function is an error.
enum class Unknown : uint8_t { kNow, kWhenReached };

/// Expands the macros of a syntax tree, and ties each name to a variable, type or function.
/// Throws Failure.
Resolved resolve(Expr tree, const Strings& variables, Unknown unknown);

/// The message for a call that no function or macro takes.
std::string unknown_call(std::string_view name, size_t operands);
/// The message for a variable that is not among `known`.
std::string unknown_variable(std::string_view name, const Strings& known);

}  // namespace muster::cel
