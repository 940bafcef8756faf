#include "formats/doc/doc.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace muster {

Doc::Doc() = default;
Doc::Doc(bool value) : value_(value) {}
Doc::Doc(int64_t value) : value_(value) {}
Doc::Doc(double value) : value_(value) {}
Doc::Doc(std::string value) : value_(std::move(value)) {}
Doc::Doc(std::string_view value) : value_(std::string(value)) {}
Doc::Doc(const char* value) : value_(std::string(value)) {}
Doc::Doc(const Doc& other) = default;
Doc::Doc(Doc&& other) noexcept = default;
Doc& Doc::operator=(const Doc& other) { return *this = Doc(other); }
Doc& Doc::operator=(Doc&& other) noexcept = default;
Doc::~Doc() = default;

Doc Doc::array(Array items) {
  Doc doc;
  doc.value_ = std::move(items);
  return doc;
}

Doc Doc::object(std::initializer_list<Member> members) {
  Doc doc;
  doc.value_ = Object(members);
  return doc;
}

Doc Doc::object_for(size_t members) {
  Doc doc;
  doc.value_.emplace<Object>().reserve(members);
  return doc;
}

std::string_view Doc::type_name() const {
  constexpr std::array<std::string_view, 7> kNames = {"nothing",  "a boolean", "a whole number", "a number",
                                                      "a string", "a list",    "a map"};
  return kNames.at(value_.index());
}

bool Doc::boolean(bool otherwise) const { return is_bool() ? std::get<bool>(value_) : otherwise; }

int64_t Doc::integer(int64_t otherwise) const { return is_int() ? std::get<int64_t>(value_) : otherwise; }

double Doc::number(double otherwise) const {
  if (is_int()) return static_cast<double>(integer());
  return is_number() ? std::get<double>(value_) : otherwise;
}

std::string Doc::text() const {
  if (is_string()) return std::get<std::string>(value_);
  if (!spelling_.empty()) return {spelling_.begin(), spelling_.end()};
  if (is_bool()) return boolean() ? "true" : "false";
  if (is_int()) return std::to_string(integer());
  return is_number() ? fmt::format("{}", number()) : "";
}

const Doc::Array& Doc::items() const {
  static const Array none;
  return is_array() ? std::get<Array>(value_) : none;
}

Doc::Array Doc::take_items() && { return is_array() ? std::move(std::get<Array>(value_)) : Array(); }

const Doc::Object& Doc::members() const {
  static const Object none;
  return is_object() ? std::get<Object>(value_) : none;
}

const Doc& Doc::operator[](std::string_view key) const {
  static const Doc null;
  const Doc* found = find(key);
  return found != nullptr ? *found : null;
}

const Doc* Doc::find(std::string_view key) const {
  for (const Member& member : members()) {
    if (member.key == key) return &member.value;
  }
  return nullptr;
}

Doc* Doc::find(std::string_view key) { return const_cast<Doc*>(std::as_const(*this).find(key)); }

Doc& Doc::set(std::string_view key, Doc value) {
  if (Doc* found = find(key)) return *found = std::move(value);
  return add(std::string(key), std::move(value));
}

Doc& Doc::add(std::string key, Doc value) {
  if (!is_object()) value_ = Object();
  return std::get<Object>(value_).emplace_back(Member{std::move(key), std::move(value)}).value;
}

Doc& Doc::push(Doc value) {
  if (!is_array()) value_ = Array();
  return std::get<Array>(value_).emplace_back(std::move(value));
}

void Doc::erase(std::string_view key) {
  if (is_object())
    std::erase_if(std::get<Object>(value_), [&](const Member& member) { return member.key == key; });
}

void Doc::set_spelling(std::string_view spelling) {
  if (spelling != text()) spelling_.assign(spelling.begin(), spelling.end());
}

bool Doc::operator==(const Doc& other) const {
  if (is_int() && other.is_int()) return integer() == other.integer();
  if (is_number() && other.is_number()) return number() == other.number();
  if (type() != other.type()) return false;
  if (is_bool()) return boolean() == other.boolean();
  if (is_array()) return items() == other.items();
  if (!is_object()) return text() == other.text();
  return members().size() == other.members().size() &&
         std::ranges::all_of(members(), [&](const Member& member) {
           return other.has(member.key) && other[member.key] == member.value;
         });
}

}  // namespace muster
