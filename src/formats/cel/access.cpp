#include "formats/cel/access.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "formats/cel/failure.h"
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

}  // namespace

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

bool has_field(const Value& container, const Value& field) {
  if (container.is(Kind::kOptional))
    return container.content() != nullptr && has_field(*container.content(), field);
  return find_element(container, field) != nullptr;
}

}  // namespace muster::cel
