#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "formats/cel/value.h"

namespace muster::cel {

using Variables = std::map<std::string, Value, std::less<>>;

/// A fault in an expression. The message is one line: "column 7: cause", or "line 2, column 7: cause" for
/// a source of several lines. Columns count code points from 1.
class Error : public InvalidInput {
 public:
  /// Blames the byte of `source` at `offset`.
  Error(std::string_view source, size_t offset, std::string_view cause);

  /// Two lines: the source around the place, and a caret under it.
  const std::string& excerpt() const { return *excerpt_; }

 private:
  std::shared_ptr<const std::string> excerpt_;
};

/// A compiled CEL expression. It never changes: copies share it, and threads may evaluate it at once.
class Program {
 public:
  /// Throws Error for bad syntax, a name that is neither among `variables` nor a function, a wrong number
  /// of arguments, or a bad regular expression. Types are checked only by `evaluate`.
  static Program compile(std::string_view source, const Strings& variables);
  /// Throws Error only for bad syntax; the rest fails if evaluation reaches it, so that `x || true` is
  /// true. Only `variables` with a dot in their name need be given.
  static Program compile_unchecked(std::string_view source, const Strings& variables = {});

  /// Throws Error for CEL's errors, and past the limits of cel/limits.h. Adds to `cost`, if that is given.
  Value evaluate(const Variables& variables, uint64_t* cost = nullptr) const;

  /// Whether the expression mentions `variable`, other than as a macro's own variable.
  bool reads(std::string_view variable) const;
  const std::string& source() const;

 private:
  struct Compiled;
  Program(std::string_view source, const Strings& variables, bool checked);

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace muster::cel
