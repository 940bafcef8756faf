#include "formats/cel/evaluator.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "formats/cel/failure.h"
#include "formats/cel/functions.h"
#include "formats/cel/print.h"

namespace muster::cel {
namespace {

[[noreturn]] void fail_lookup(const Value& container, const Value& key) {
  if (key.is(Kind::kString))
    fail(fmt::format("a value of type {} has no field {}", container.type_name(), brief(key)));
  fail(fmt::format("cannot index {} with {}", container.type_name(), key.type_name()));
}

const Value* find_element(const Value& container, const Value& key) {
  if (container.is(Kind::kMap)) return container.find(key);
  if (!container.is(Kind::kList) || !key.is_number()) fail_lookup(container, key);
  const double index = key.number();
  if (index != std::trunc(index)) fail("the index " + brief(key) + " is not a whole number");
  if (index < 0 || index >= static_cast<double>(container.items().size())) return nullptr;
  return &container.items()[static_cast<size_t>(index)];
}

/// `container[key]`. The result is an optional if `optional` is set or the container is one.
Value element(const Value& container, const Value& key, bool optional) {
  if (container.is(Kind::kOptional))
    return container.content() == nullptr ? container : element(*container.content(), key, true);
  const Value* found = find_element(container, key);
  if (optional) return found == nullptr ? Value::none() : Value::some(*found);
  if (found != nullptr) return *found;
  if (container.is(Kind::kMap)) fail("no such key " + brief(key));
  fail(fmt::format("the index {} is outside a list of {}", brief(key),
                   count_of(container.items().size(), "item")));
}

/// `has(container.field)`.
bool has_field(const Value& container, const Value& field) {
  if (container.is(Kind::kOptional))
    return container.content() != nullptr && has_field(*container.content(), field);
  return find_element(container, field) != nullptr;
}

/// Unwinding one level of the tree takes about as long as this many steps.
constexpr uint64_t kUnwindCost = 50;
/// The steps that it costs to suggest a valid name for an unknown one.
constexpr uint64_t kAdviceCost = 5'000;

void check_depth(const Value& value) {
  if (value.depth() > kMaxValueDepth)
    fail_limit(fmt::format("a value nests more than {} levels deep", kMaxValueDepth));
}

}  // namespace

Value Evaluator::run() {
  try {
    return evaluate(root_);
  } catch (SourceError& failure) {
    if (!failure.offset) failure.offset = at_;
    throw;
  }
}

Value Evaluator::evaluate(const Expr& node) {
  at_ = node.offset;
  budget_.spend(1);
  switch (node.op) {
    case Op::kLiteral:
      return node.value;
    case Op::kName:
      return variable(node);
    case Op::kLocal:
      return local(node);
    case Op::kSelect:
    case Op::kIndex:
    case Op::kHas:
      return access(node);
    case Op::kCall:
      return call(node);
    case Op::kAnd:
    case Op::kOr:
      return logic(node);
    case Op::kCondition:
      return evaluate(node.operands[truth(node.operands[0], node) ? 1 : 2]);
    case Op::kList:
      return list(node);
    case Op::kMap:
      return map(node);
    case Op::kBind:
      return bind(node);
    case Op::kOptionalOr:
    case Op::kOrValue:
    case Op::kOptMap:
    case Op::kOptFlatMap:
      return optional_method(node);
    case Op::kAll:
    case Op::kExists:
    case Op::kExistsOne:
      return quantify(node);
    case Op::kFilter:
    case Op::kSortBy:
    case Op::kToList:
    case Op::kToMap:
    case Op::kToMapEntries:
      return transform(node);
    case Op::kUnknown:
      break;
  }
  budget_.spend(kAdviceCost + node.name.size());
  fail(unknown_call(node.name, node.operands.size()));
}

Value Evaluator::variable(const Expr& node) {
  const auto found = variables_.find(node.name);
  if (found != variables_.end()) return found->second;
  Strings known;
  for (const auto& [name, value] : variables_) known.push_back(name);
  budget_.spend(kAdviceCost + node.name.size());
  fail(unknown_variable(node.name, known));
}

Value Evaluator::local(const Expr& node) {
  const Local& slot = locals_[node.slot];
  if (slot.failure) throw SourceError(*slot.failure);
  return slot.value;
}

Value Evaluator::access(const Expr& node) {
  const Value container = evaluate(node.operands[0]);
  const Value key = node.op == Op::kIndex ? evaluate(node.operands[1]) : node.value;
  at_ = node.offset;
  budget_.spend(key.weight());
  return node.op == Op::kHas ? Value(has_field(container, key))
                             : element(container, key, node.optional_access);
}

Value Evaluator::call(const Expr& node) {
  Call arguments{.budget = budget_};
  for (const Expr& operand : node.operands) arguments.values.at(arguments.count++) = evaluate(operand);
  at_ = node.offset;
  Value result = node.function->call(arguments);
  check_depth(result);
  return result;
}

Value Evaluator::logic(const Expr& node) {
  const bool decisive = node.op == Op::kOr;
  std::optional<SourceError> failure;
  for (const Expr& term : node.operands) {
    if (decides(term, decisive, node, failure)) return decisive;
  }
  if (failure) throw SourceError(*failure);
  return !decisive;
}

Value Evaluator::list(const Expr& node) {
  Value::List items;
  items.reserve(node.operands.size());
  for (const Expr& operand : node.operands) {
    if (!operand.optional_entry) {
      items.push_back(stored(evaluate(operand), node));
    } else if (const Value item = typed(operand, Kind::kOptional, node); item.content() != nullptr) {
      items.push_back(stored(*item.content(), node));
    }
  }
  return items;
}

Value Evaluator::map(const Expr& node) {
  Value::Entries entries;
  for (size_t i = 0; i < node.operands.size(); i += 2) {
    Value key = stored(evaluate(node.operands[i]), node);
    const Expr& operand = node.operands[i + 1];
    if (!operand.optional_entry) {
      entries.push_back({std::move(key), stored(evaluate(operand), node)});
    } else if (const Value value = typed(operand, Kind::kOptional, node); value.content() != nullptr) {
      entries.push_back({std::move(key), stored(*value.content(), node)});
    }
  }
  at_ = node.offset;
  return Value::map(std::move(entries));
}

Value Evaluator::typed(const Expr& node, Kind kind, const Expr& user) {
  Value value = evaluate(node);
  if (value.is(kind)) return value;
  // The nodes without a name are conditions and entries, both written with a question mark.
  fail_at(node.offset, fmt::format("'{}' needs {} here, not {}", user.name.empty() ? "?" : user.name,
                                   Value::name_of(kind), value.type_name()));
}

bool Evaluator::decides(const Expr& term, bool decisive, const Expr& user,
                        std::optional<SourceError>& failure) {
  try {
    return truth(term, user) == decisive;
  } catch (const SourceError& caught) {
    SourceError held = hold(caught, term);
    if (!failure) failure = std::move(held);
    return false;
  }
}

SourceError Evaluator::hold(SourceError failure, const Expr& node) {
  if (failure.fatal) throw SourceError(failure);
  if (!failure.offset) failure.offset = at_;
  budget_.spend(kUnwindCost * (1 + node.height));
  return failure;
}

Value Evaluator::stored(Value value, const Expr& node) {
  at_ = node.offset;
  budget_.spend(value.weight());
  check_depth(value);
  return value;
}

}  // namespace muster::cel
