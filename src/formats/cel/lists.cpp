#include "formats/cel/lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/text.h"
#include "formats/cel/compare.h"
#include "formats/cel/functions.h"

namespace muster::cel {
namespace {

Value list_size(const Call& c) { return static_cast<int64_t>(c[0].items().size()); }
Value map_size(const Call& c) { return static_cast<int64_t>(c[0].entries().size()); }
Value::List reversed(const Value& list) { return {list.items().rbegin(), list.items().rend()}; }

Value last_index_in(const Call& c) {
  const int64_t from_end = index_in(reversed(c[0]), c[1], c.budget);
  return from_end < 0 ? from_end : std::ssize(c[0].items()) - 1 - from_end;
}

Value count_up_to(const Call& c) {
  if (c[0].integer() < 0) fail("'lists.range' needs a size of 0 or more");
  c.budget.spend(c[0].unsigned_integer());
  Value::List numbers;
  numbers.reserve(c[0].unsigned_integer());
  for (int64_t i = 0; i < c[0].integer(); ++i) numbers.emplace_back(i);
  return numbers;
}

Value slice(const Call& c) {
  const Value::List& items = c[0].items();
  const int64_t start = c[1].integer();
  const int64_t end = c[2].integer();
  if (start < 0 || start > end || end > std::ssize(items))
    fail(fmt::format("cannot slice a list of {} from {} to {}", count_of(items.size(), "item"), start, end));
  return Value::List(items.begin() + start, items.begin() + end);
}

void flatten_into(Value::List& out, const Value& list, int64_t levels) {
  for (const Value& item : list.items()) {
    if (levels > 0 && item.is(Kind::kList)) {
      flatten_into(out, item, levels - 1);
    } else {
      out.push_back(item);
    }
  }
}

Value flatten(const Call& c) {
  const int64_t levels = c.count == 2 ? c[1].integer() : 1;
  if (levels < 0) fail("'flatten' needs a depth of 0 or more");
  Value::List out;
  flatten_into(out, c[0], levels);
  return out;
}

Value distinct(const Call& c) {
  Value::List out;
  for (const Value& item : c[0].items()) {
    if (index_in(out, item, c.budget) < 0) out.push_back(item);
  }
  return out;
}

Value is_in_order(const Call& c) {
  const Value::List& items = c[0].items();
  for (size_t i = 1; i < items.size(); ++i) {
    if (!std::is_lteq(order(items[i - 1], items[i]))) return false;
  }
  return true;
}

Value sum(const Call& c) {
  const Value::List& items = c[0].items();
  if (items.empty()) return 0;
  if (!items[0].is_number() && !items[0].is(Kind::kDuration)) fail("'sum' needs numbers or durations");
  const Function& plus = *find_function("+");
  Value total = items[0];
  for (size_t i = 1; i < items.size(); ++i) total = plus.call({c.budget, {total, items[i]}, 2});
  return total;
}

bool includes_all(const Value& list, const Value& parts, Budget& budget) {
  return std::ranges::all_of(parts.items(),
                             [&](const Value& part) { return index_in(list.items(), part, budget) >= 0; });
}

Value sets_equivalent(const Call& c) {
  return includes_all(c[0], c[1], c.budget) && includes_all(c[1], c[0], c.budget);
}

Value sets_intersect(const Call& c) {
  return std::ranges::any_of(c[0].items(),
                             [&](const Value& item) { return index_in(c[1].items(), item, c.budget) >= 0; });
}

constexpr Overload kListFunctions[] = {
    {"size", "l", list_size, Overload::Cost::kOwn},
    {".size", "l", list_size, Overload::Cost::kOwn},
    {"size", "m", map_size, Overload::Cost::kOwn},
    {".size", "m", map_size, Overload::Cost::kOwn},
    {".indexOf", "l*", [](const Call& c) -> Value { return index_in(c[0].items(), c[1], c.budget); }},
    {".lastIndexOf", "l*", last_index_in},
    {"lists.range", "i", count_up_to, Overload::Cost::kOwn},
    {".slice", "lii", slice},
    {".flatten", "l", flatten},
    {".flatten", "li", flatten},
    {".distinct", "l", distinct},
    {".reverse", "l", [](const Call& c) -> Value { return reversed(c[0]); }},
    {".sort", "l", [](const Call& c) { return sort_by(c[0].items(), c[0].items(), c.budget); }},
    {".isSorted", "l", is_in_order},
    {".sum", "l", sum},
    {".min", "l", [](const Call& c) { return extreme(c[0].items(), false); }},
    {".max", "l", [](const Call& c) { return extreme(c[0].items(), true); }},
    {"sets.contains", "ll", [](const Call& c) -> Value { return includes_all(c[0], c[1], c.budget); }},
    {"sets.equivalent", "ll", sets_equivalent},
    {"sets.intersects", "ll", sets_intersect},
};

}  // namespace

Overloads list_overloads() { return kListFunctions; }

int64_t index_in(const Value::List& items, const Value& item, Budget& budget) {
  for (size_t i = 0; i < items.size(); ++i) {
    budget.spend(std::min(item.weight(), items[i].weight()));
    if (equal(items[i], item)) return static_cast<int64_t>(i);
  }
  return -1;
}

Value sort_by(const Value::List& items, const Value::List& keys, Budget& budget) {
  for (const Value& key : keys) {
    // One type only: ints that round to the same double would not be in a strict order with it.
    if (key.kind() != keys[0].kind()) fail("cannot sort " + keys[0].type_name() + " with " + key.type_name());
    if (std::is_neq(order(key, key))) fail("cannot sort NaN");
    budget.spend(key.weight() * std::bit_width(keys.size()));
  }
  std::vector<size_t> places(items.size());
  std::iota(places.begin(), places.end(), 0);
  std::sort(places.begin(), places.end(), [&](size_t a, size_t b) {
    const std::partial_ordering ordering = order(keys[a], keys[b]);
    return std::is_eq(ordering) ? a < b : std::is_lt(ordering);
  });
  Value::List sorted;
  sorted.reserve(items.size());
  for (const size_t place : places) sorted.push_back(items[place]);
  return sorted;
}

Value extreme(const Value::List& items, bool greatest) {
  if (items.empty())
    fail(greatest ? "an empty list has no greatest item" : "an empty list has no least item");
  const Value* best = items.data();
  for (const Value& item : items) {
    const std::partial_ordering ordering = order(item, *best);
    if (ordering == std::partial_ordering::unordered) return item;
    if (greatest ? std::is_gt(ordering) : std::is_lt(ordering)) best = &item;
  }
  return *best;
}

}  // namespace muster::cel
