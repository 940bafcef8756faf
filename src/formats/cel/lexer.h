#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/cel/value.h"

namespace muster::cel {

struct Token {
  enum class Type : uint8_t { kEnd, kSymbol, kName, kQuotedName, kLiteral, kInt };

  Type type = Type::kEnd;
  /// As written; it points into the source. `in` is a symbol.
  std::string_view text;
  size_t offset = 0;
  /// A literal's value. A kInt holds a uint, since only the parser knows its sign.
  Value value;
};

/// The tokens of `source`, the last being kEnd. Throws Failure.
std::vector<Token> tokenize(std::string_view source);

/// A decimal number, "NaN", "Inf" or "Infinity", with or without a sign. Empty for other text, and for
/// a number too large for a double.
std::optional<double> read_double(std::string_view text);

}  // namespace muster::cel
