#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace muster {

/// A JSON or YAML value that knows the line it came from. Members keep their order.
class Doc {
 public:
  struct Member;
  using Array = std::vector<Doc>;
  using Object = std::vector<Member>;
  enum class Type : uint8_t { kNull, kBool, kInt, kDouble, kString, kArray, kObject };

  // Defined out of line: a recursive variant is slow to compile wherever it is made or copied.
  Doc();
  Doc(bool value);
  Doc(int64_t value);
  template <std::integral Int>
  Doc(Int value) : Doc(static_cast<int64_t>(value)) {}
  Doc(double value);
  Doc(std::string value);
  Doc(std::string_view value);
  Doc(const char* value);
  Doc(const Doc& other);
  Doc(Doc&& other) noexcept;
  Doc& operator=(const Doc& other);
  Doc& operator=(Doc&& other) noexcept;
  ~Doc();

  static Doc array(Array items = {});
  static Doc object(std::initializer_list<Member> members = {});
  /// An empty object with room for so many members.
  static Doc object_for(size_t members);

  Type type() const { return static_cast<Type>(value_.index()); }
  /// "a string", "a list" and so on, for messages.
  std::string_view type_name() const;
  bool is_null() const { return type() == Type::kNull; }
  bool is_bool() const { return type() == Type::kBool; }
  bool is_int() const { return type() == Type::kInt; }
  bool is_number() const { return is_int() || type() == Type::kDouble; }
  bool is_string() const { return type() == Type::kString; }
  bool is_array() const { return type() == Type::kArray; }
  bool is_object() const { return type() == Type::kObject; }

  /// Each gives `otherwise` for a value of another type.
  bool boolean(bool otherwise = false) const;
  int64_t integer(int64_t otherwise = 0) const;
  double number(double otherwise = 0) const;
  /// Any scalar as text; a YAML number or boolean as it was written. Empty for null and containers.
  std::string text() const;

  /// Empty for a value of another type.
  const Array& items() const;
  const Object& members() const;
  Array take_items() &&;
  /// Null if there is no such member, so that look-ups chain.
  const Doc& operator[](std::string_view key) const;
  bool has(std::string_view key) const { return find(key) != nullptr; }
  const Doc* find(std::string_view key) const;
  Doc* find(std::string_view key);

  /// Each turns a value of another type into a container first. `add` does not look for `key`.
  Doc& set(std::string_view key, Doc value);
  Doc& add(std::string key, Doc value);
  Doc& push(Doc value);
  void erase(std::string_view key);

  /// From 1; 0 for a value that came from no file. A member's value has the line of its key.
  int line() const { return line_; }
  void set_line(int line) { line_ = line; }
  /// Records how a number or boolean was written, so that a node named 007 keeps its zeros.
  void set_spelling(std::string_view spelling);

  /// Ignores lines and the order of members.
  bool operator==(const Doc& other) const;

 private:
  std::variant<std::monostate, bool, int64_t, double, std::string, Array, Object> value_;
  int line_ = 0;
  std::vector<char> spelling_;
};

struct Doc::Member {
  std::string key;
  Doc value;
};

}  // namespace muster
