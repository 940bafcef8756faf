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

 private:
  struct Local {
    Value value;
    /// A value of cel.bind that failed is an error only where it is read.
    std::optional<Failure> failure;
  };

  // evaluator.cpp
  Value evaluate(const Node& node);
  Value variable(const Node& node);
  Value local(const Node& node);
  Value access(const Node& node);
  Value call(const Node& node);
  Value logic(const Node& node);
  Value list(const Node& node);
  Value map(const Node& node);
  /// Evaluates `node`, whose value must be of `kind` since it is an operand of `user`.
  Value typed(const Node& node, Kind kind, const Node& user);
  bool truth(const Node& node, const Node& user) { return typed(node, Kind::kBool, user).boolean(); }
  /// Whether `term` has the value `decisive`. The first error is kept in `failure`.
  bool decides(const Node& term, bool decisive, const Node& user, std::optional<Failure>& failure);
  /// Takes over `failure`, which `node` threw, or throws it again if it is fatal.
  Failure hold(Failure failure, const Node& node);
  /// Pays for putting `value` into a container that `node` builds.
  Value stored(Value value, const Node& node);

  // macros.cpp
  Value bind(const Node& node);
  Value optional_method(const Node& node);
  Value quantify(const Node& node);
  Value transform(const Node& node);
  /// The value that a macro runs over, and its size.
  std::pair<Value, size_t> range_of(const Node& node);
  /// Sets a macro's variables to one element of its range, and returns the first.
  Value step_to(const Node& node, const Value& range, size_t index);

  const Node& root_;
  const Variables& variables_;
  std::vector<Local> locals_;
  Budget budget_;
  /// Where a failure that names no place has happened.
  size_t at_ = 0;
};

}  // namespace muster::cel
