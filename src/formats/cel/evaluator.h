#pragma once

#include <optional>
#include <vector>

#include "formats/cel/failure.h"
#include "formats/cel/program.h"
#include "formats/cel/resolve.h"

namespace muster::cel {

/// One evaluation of a resolved tree. CEL's errors travel as Failure, which &&, ||, all and exists
/// hold back until they know that no other term decides the result.
class Evaluator {
 public:
  Evaluator(const Resolved& expression, const Variables& variables)
      : root_(expression.root), variables_(variables), locals_(expression.slots) {}

  /// Throws Failure, always with an offset.
  Value run();
  uint64_t cost() const { return budget_.spent(); }

 private:
  struct Local {
    Value value;
    /// A value of cel.bind that failed is an error only where it is read.
    std::optional<SourceError> failure;
  };

  // evaluator.cpp
  Value evaluate(const Expr& node);
  Value variable(const Expr& node);
  Value local(const Expr& node);
  Value access(const Expr& node);
  Value call(const Expr& node);
  Value logic(const Expr& node);
  Value list(const Expr& node);
  Value map(const Expr& node);
  /// Evaluates `node`, whose value must be of `kind` since it is an operand of `user`.
  Value typed(const Expr& node, Kind kind, const Expr& user);
  bool truth(const Expr& node, const Expr& user) { return typed(node, Kind::kBool, user).boolean(); }
  /// Whether `term` has the value `decisive`. The first error is kept in `failure`.
  bool decides(const Expr& term, bool decisive, const Expr& user, std::optional<SourceError>& failure);
  /// Takes over `failure`, which `node` threw, or throws it again if it is fatal.
  SourceError hold(SourceError failure, const Expr& node);
  /// Pays for putting `value` into a container that `node` builds.
  Value stored(Value value, const Expr& node);

  // macros.cpp
  Value bind(const Expr& node);
  Value optional_method(const Expr& node);
  Value quantify(const Expr& node);
  Value transform(const Expr& node);
  /// The value that a macro runs over, and its size.
  std::pair<Value, size_t> range_of(const Expr& node);
  /// Sets a macro's variables to one element of its range, and returns the first.
  Value step_to(const Expr& node, const Value& range, size_t index);

  const Expr& root_;
  const Variables& variables_;
  std::vector<Local> locals_;
  Budget budget_;
  /// Where a failure that names no place has happened.
  size_t at_ = 0;
};

}  // namespace muster::cel
