#include <fmt/format.h>

#include "formats/cel/evaluator.h"
#include "formats/cel/lists.h"

namespace muster::cel {

Value Evaluator::bind(const Expr& node) {
  Local bound;
  try {
    bound.value = evaluate(node.operands[0]);
  } catch (const SourceError& failure) {
    bound.failure = hold(failure, node.operands[0]);
  }
  locals_[node.slot] = std::move(bound);
  return evaluate(node.operands[1]);
}

Value Evaluator::optional_method(const Expr& node) {
  Value optional = typed(node.operands[0], Kind::kOptional, node);
  const Value* content = optional.content();
  const Expr& other = node.operands[1];
  if (node.op == Op::kOrValue) return content != nullptr ? *content : evaluate(other);
  if (node.op == Op::kOptionalOr) return content != nullptr ? optional : typed(other, Kind::kOptional, node);
  if (content == nullptr) return optional;
  locals_[node.slot] = {*content};
  if (node.op == Op::kOptFlatMap) return typed(other, Kind::kOptional, node);
  return Value::some(stored(evaluate(other), node));
}

std::pair<Value, size_t> Evaluator::range_of(const Expr& node) {
  const Value range =
      node.op == Op::kSortBy ? typed(node.operands[0], Kind::kList, node) : evaluate(node.operands[0]);
  if (range.is(Kind::kList)) return {range, range.items().size()};
  if (range.is(Kind::kMap)) return {range, range.entries().size()};
  fail_at(node.offset, fmt::format("'{}' needs a list or a map, not {}", node.name, range.type_name()));
}

Value Evaluator::step_to(const Expr& node, const Value& range, size_t index) {
  const bool is_list = range.is(Kind::kList);
  const Value& value = is_list ? range.items()[index] : range.entries()[index].value;
  Value first = !is_list             ? range.entries()[index].key
                : node.two_variables ? Value(static_cast<int64_t>(index))
                                     : value;
  locals_[node.slot] = {first};
  if (node.two_variables) locals_[node.slot + 1] = {value};
  return first;
}

Value Evaluator::quantify(const Expr& node) {
  const auto [range, size] = range_of(node);
  const Expr& predicate = node.operands[1];
  if (node.op == Op::kExistsOne) {
    size_t matches = 0;
    for (size_t i = 0; i < size; ++i) {
      step_to(node, range, i);
      if (truth(predicate, node)) ++matches;
    }
    return matches == 1;
  }
  const bool decisive = node.op == Op::kExists;
  std::optional<SourceError> failure;
  for (size_t i = 0; i < size; ++i) {
    step_to(node, range, i);
    if (decides(predicate, decisive, node, failure)) return decisive;
  }
  if (failure) throw SourceError(*failure);
  return !decisive;
}

Value Evaluator::transform(const Expr& node) {
  const auto [range, size] = range_of(node);
  const bool filtered = node.op == Op::kFilter || node.operands.size() == 3;
  const Expr& body = node.operands.back();
  Value::List items;
  Value::Entries entries;
  for (size_t i = 0; i < size; ++i) {
    const Value first = step_to(node, range, i);
    if (filtered && !truth(node.operands[1], node)) continue;
    if (node.op == Op::kFilter) {
      items.push_back(stored(first, node));
    } else if (node.op == Op::kToList) {
      items.push_back(stored(evaluate(body), node));
    } else if (node.op == Op::kToMapEntries) {
      const Value more = stored(typed(body, Kind::kMap, node), node);
      entries.insert(entries.end(), more.entries().begin(), more.entries().end());
    } else {
      entries.push_back({stored(first, node), stored(evaluate(body), node)});
    }
  }
  at_ = node.offset;
  if (node.op == Op::kFilter || node.op == Op::kToList) return items;
  if (node.op != Op::kSortBy) return Value::map(std::move(entries));
  for (Value::Entry& entry : entries) items.push_back(std::move(entry.value));
  return sort_by(range.items(), items, budget_);
}

}  // namespace muster::cel
