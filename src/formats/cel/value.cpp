#include "formats/cel/value.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cmath>

#include "formats/cel/compare.h"
#include "formats/cel/failure.h"
#include "formats/cel/limits.h"
#include "formats/cel/print.h"

namespace muster::cel {
namespace {

bool can_be_key(const Value& key) {
  return key.is(Kind::kString) || key.is(Kind::kInt) || key.is(Kind::kUint) || key.is(Kind::kBool);
}

bool key_less(const Value& a, const Value& b) {
  if (can_order(a, b)) return std::is_lt(order(a, b));
  return a.kind() < b.kind();
}

}  // namespace

Value::Value() : Value(Kind::kNull, 0) {}
Value::Value(bool value) : Value(Kind::kBool, value ? 1 : 0) {}
Value::Value(int64_t value) : Value(Kind::kInt, static_cast<uint64_t>(value)) {}
Value::Value(uint64_t value) : Value(Kind::kUint, value) {}
Value::Value(double value) : Value(Kind::kDouble, std::bit_cast<uint64_t>(value)) {}

Value::Value(std::string value) : Value(Kind::kString, 1 + value.size() / kBytesPerCost) {
  heap_ = std::make_shared<const std::string>(std::move(value));
}

Value::Value(Timestamp value) : Value(Kind::kTimestamp, static_cast<uint64_t>(value.seconds)) {
  small_ = value.nanos;
}

Value::Value(List items) : Value(Kind::kList, 1) {
  for (const Value& item : items) count_part(item);
  heap_ = std::make_shared<const List>(std::move(items));
}

Value Value::bytes(std::string content) {
  Value value(std::move(content));
  value.kind_ = Kind::kBytes;
  return value;
}

Value Value::map(Entries entries) {
  Value value(Kind::kMap, 1);
  for (const Entry& entry : entries) {
    if (!can_be_key(entry.key))
      fail("a map key must be an int, uint, bool or string, not " + entry.key.type_name());
    value.count_part(entry.key);
    value.count_part(entry.value);
  }
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return key_less(a.key, b.key); });
  for (size_t i = 1; i < entries.size(); ++i) {
    if (equal(entries[i - 1].key, entries[i].key))
      fail("the map has the key " + brief(entries[i].key) + " twice");
  }
  value.heap_ = std::make_shared<const Entries>(std::move(entries));
  return value;
}

Value Value::type(Kind kind) { return {Kind::kType, static_cast<uint64_t>(kind)}; }
Value Value::duration(int64_t nanos) { return {Kind::kDuration, static_cast<uint64_t>(nanos)}; }
Value Value::none() { return {Kind::kOptional, 0}; }

Value Value::some(Value content) {
  Value value(Kind::kOptional, 1);
  value.count_part(content);
  value.heap_ = std::make_shared<const Value>(std::move(content));
  return value;
}

void Value::count_part(const Value& part) {
  bits_ += part.weight();
  small_ = std::max(small_, part.depth() + 1);
}

std::string_view Value::name_of(Kind kind) {
  static constexpr std::array<std::string_view, 13> kNames = {"null_type",
                                                              "bool",
                                                              "int",
                                                              "uint",
                                                              "double",
                                                              "string",
                                                              "bytes",
                                                              "list",
                                                              "map",
                                                              "type",
                                                              "optional_type",
                                                              "google.protobuf.Timestamp",
                                                              "google.protobuf.Duration"};
  return kNames.at(static_cast<size_t>(kind));
}

std::optional<bool> Value::as_bool() const {
  if (!is(Kind::kBool)) return std::nullopt;
  return boolean();
}

double Value::number() const {
  assert(is_number());
  if (is(Kind::kDouble)) return std::bit_cast<double>(bits_);
  return is(Kind::kInt) ? static_cast<double>(integer()) : static_cast<double>(bits_);
}

const std::string& Value::text() const {
  assert(is(Kind::kString) || is(Kind::kBytes));
  return *static_cast<const std::string*>(heap_.get());
}

const Value::List& Value::items() const {
  assert(is(Kind::kList));
  return *static_cast<const List*>(heap_.get());
}

const Value::Entries& Value::entries() const {
  assert(is(Kind::kMap));
  return *static_cast<const Entries*>(heap_.get());
}

const Value* Value::content() const {
  assert(is(Kind::kOptional));
  return static_cast<const Value*>(heap_.get());
}

const Value* Value::find(const Value& key) const {
  if (key.is(Kind::kDouble)) {
    const double number = key.number();
    if (number != std::trunc(number) || number < -0x1p63 || number >= 0x1p64) return nullptr;
    return number < 0 ? find(static_cast<int64_t>(number)) : find(static_cast<uint64_t>(number));
  }
  if (!can_be_key(key)) return nullptr;
  const Entries& all = entries();
  const auto found = std::partition_point(all.begin(), all.end(),
                                          [&](const Entry& entry) { return key_less(entry.key, key); });
  return found != all.end() && equal(found->key, key) ? &found->value : nullptr;
}

}  // namespace muster::cel
