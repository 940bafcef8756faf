#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "formats/cel/failure.h"
#include "formats/cel/value.h"

namespace muster::cel {

/// The evaluated arguments of one call, a method's receiver first.
struct Call {
  Budget& budget;
  std::array<Value, 4> values{};
  size_t count = 0;

  const Value& operator[](size_t index) const { return values[index]; }
};

/// One form of a function, method or operator.
struct Overload {
  enum class Cost : uint8_t {
    kByWeight,  ///< The arguments' weights are spent before the call, and the result's after it.
    kOwn        ///< It takes constant time, or spends for itself.
  };

  /// A method's name starts with a dot.
  std::string_view name;
  /// A letter for each argument: b bool, i int, u uint, d double, n any number, s string, y bytes, l list,
  /// m map, o optional, T timestamp, D duration, * anything.
  std::string_view signature;
  /// Throws Failure.
  Value (*run)(const Call&);
  Cost cost = Cost::kByWeight;
};

/// The overloads that share a name.
struct Function {
  std::vector<Overload> overloads;

  bool takes(size_t arguments) const;
  /// Runs the first overload that fits. Throws Failure.
  Value call(const Call& arguments) const;
};

/// Null if there is none. Functions live as long as the program.
const Function* find_function(std::string_view name);
std::vector<std::string_view> function_names();
bool is_operator(std::string_view name);
/// Whether some function is called `name.something`.
bool is_namespace(std::string_view name);

// The library, a table to a file.
using Overloads = std::span<const Overload>;
Overloads conversion_overloads();
Overloads format_overloads();
Overloads list_overloads();
Overloads math_overloads();
Overloads operator_overloads();
Overloads optional_overloads();
Overloads pattern_overloads();
Overloads string_overloads();
Overloads time_overloads();

}  // namespace muster::cel
