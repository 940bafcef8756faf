#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/doc/doc.h"

namespace muster::cel {

/// An instant: whole seconds since 1970, and the nanoseconds after them.
struct Timestamp {
  int64_t seconds = 0;
  int32_t nanos = 0;
  auto operator<=>(const Timestamp&) const = default;
};

/// A CEL value. It never changes, so copies share their content, also between threads.
class Value {
 public:
  enum class Kind : uint8_t {
    kNull,
    kBool,
    kInt,
    kUint,
    kDouble,
    kString,
    kBytes,
    kList,
    kMap,
    kType,
    kOptional,
    kTimestamp,
    kDuration
  };
  struct Entry;
  using List = std::vector<Value>;
  using Entries = std::vector<Entry>;

  /// Null.
  Value();
  Value(bool value);
  Value(int value) : Value(int64_t{value}) {}
  Value(int64_t value);
  Value(uint64_t value);
  Value(double value);
  Value(std::string value);
  Value(const char* value) : Value(std::string(value)) {}
  Value(Timestamp value);
  Value(List items);

  static Value bytes(std::string content);
  /// Throws InvalidInput for a key that is repeated, or is not an int, uint, bool or string.
  static Value map(Entries entries);
  static Value type(Kind kind);
  static Value duration(int64_t nanos);
  static Value some(Value content);
  static Value none();

  /// Whole numbers become ints, as in Kubernetes.
  static Value from_doc(const Doc& doc);
  /// The JSON form: bytes as base64, a type as its name, map keys as strings, "NaN", "Infinity" and
  /// "-Infinity"; timestamps and durations as string() gives them; an optional as its content or null.
  /// Throws InvalidInput for a map with two keys that are written alike, such as 1 and '1'.
  Doc to_doc() const;

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_number() const { return is(Kind::kInt) || is(Kind::kUint) || is(Kind::kDouble); }
  /// CEL's name: "int", "null_type", "google.protobuf.Duration" and so on.
  std::string type_name() const { return std::string(name_of(kind_)); }
  static std::string_view name_of(Kind kind);
  /// Empty for a value of another type.
  std::optional<bool> as_bool() const;

  // The caller has checked the kind.

  bool boolean() const { return bits_ != 0; }
  /// An int, or a duration's nanoseconds.
  int64_t integer() const { return static_cast<int64_t>(bits_); }
  uint64_t unsigned_integer() const { return bits_; }
  /// Any number, as the nearest double.
  double number() const;
  /// A string or bytes.
  const std::string& text() const;
  Timestamp timestamp() const { return {integer(), small_}; }
  Kind named_kind() const { return static_cast<Kind>(bits_); }
  const List& items() const;
  /// In the order of their keys.
  const Entries& entries() const;
  /// A map's value under `key`, or null. Numbers that are equal are the same key.
  const Value* find(const Value& key) const;
  /// What an optional holds, or null.
  const Value* content() const;

  /// The work of visiting all of it: 1 for each value and for each 16 bytes of text, with shared
  /// parts counted as often as they appear.
  uint64_t weight() const { return heap_ ? bits_ : 1; }
  /// 0 for a value that holds no other, 1 for a container of such values, and so on.
  int depth() const { return heap_ ? small_ : 0; }

 private:
  Value(Kind kind, uint64_t bits) : kind_(kind), bits_(bits) {}
  void count_part(const Value& part);

  // A scalar lives in these; a value on the heap keeps its depth and weight there.
  Kind kind_;
  int32_t small_ = 0;
  uint64_t bits_;
  std::shared_ptr<const void> heap_;
};

struct Value::Entry {
  Value key;
  Value value;
};

using Kind = Value::Kind;

}  // namespace muster::cel
