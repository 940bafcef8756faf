#include "formats/cel/functions.h"

namespace muster::cel {
namespace {

bool is_zero_value(const Value& value) {
  switch (value.kind()) {
    case Kind::kNull:
      return true;
    case Kind::kBool:
    case Kind::kInt:
    case Kind::kUint:
    case Kind::kDuration:
      return value.integer() == 0;
    case Kind::kDouble:
      return value.number() == 0;
    case Kind::kString:
    case Kind::kBytes:
      return value.text().empty();
    case Kind::kList:
      return value.items().empty();
    case Kind::kMap:
      return value.entries().empty();
    case Kind::kTimestamp:
      return value.timestamp() == Timestamp{};
    default:
      return false;
  }
}

Value of_non_zero(const Call& c) { return is_zero_value(c[0]) ? Value::none() : Value::some(c[0]); }

Value content_of(const Call& c) {
  if (c[0].content() == nullptr) fail("the optional has no value");
  return *c[0].content();
}

Value first_item(const Call& c) {
  return c[0].items().empty() ? Value::none() : Value::some(c[0].items().front());
}
Value last_item(const Call& c) {
  return c[0].items().empty() ? Value::none() : Value::some(c[0].items().back());
}

Value unwrap(const Call& c) {
  Value::List contents;
  for (const Value& item : c[0].items()) {
    if (!item.is(Kind::kOptional)) fail("expected a list of optionals, but found " + item.type_name());
    if (item.content() != nullptr) contents.push_back(*item.content());
  }
  return contents;
}

// or, orValue, optMap and optFlatMap are in macros.cpp, since they may leave their argument unevaluated.
constexpr Overload kOptionalFunctions[] = {
    {"optional.of", "*", [](const Call& c) { return Value::some(c[0]); }, Overload::Cost::kOwn},
    {"optional.ofNonZeroValue", "*", of_non_zero, Overload::Cost::kOwn},
    {"optional.none", "", [](const Call&) { return Value::none(); }},
    {"optional.unwrap", "l", unwrap},
    {".unwrapOpt", "l", unwrap},
    {".hasValue", "o", [](const Call& c) -> Value { return c[0].content() != nullptr; },
     Overload::Cost::kOwn},
    {".value", "o", content_of, Overload::Cost::kOwn},
    {".first", "l", first_item, Overload::Cost::kOwn},
    {".last", "l", last_item, Overload::Cost::kOwn},
};

}  // namespace

Overloads optional_overloads() { return kOptionalFunctions; }

}  // namespace muster::cel
