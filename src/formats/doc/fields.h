#pragma once

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/enum_names.h"
#include "base/error.h"
#include "base/units.h"
#include "formats/doc/doc.h"

// Turns muster's own records into Docs and back. A record lists its fields once:
//
//   static void fields(auto& self, auto&& field) { field("name", self.name); }
//
// An absent optional is left out, and a missing field keeps its default, so adding a field never breaks
// stored data. Durations and times are whole milliseconds.

namespace muster {
namespace fields_detail {

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

}  // namespace fields_detail

template <class T>
Doc to_doc(const T& value) {
  using fields_detail::kIs;
  if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (std::is_constructible_v<Doc, T>) {
    return Doc(value);
  } else if constexpr (std::is_same_v<T, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, Time>) {
    return since_epoch(value).count();
  } else if constexpr (kIs<T, std::optional>) {
    return value ? to_doc(*value) : Doc();
  } else if constexpr (kIs<T, std::vector>) {
    Doc::Array items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(to_doc(item));
    return Doc::array(std::move(items));
  } else if constexpr (kIs<T, std::map>) {
    Doc doc = Doc::object_for(value.size());
    for (const auto& [key, item] : value) doc.add(key, to_doc(item));
    return doc;
  } else {
    size_t count = 0;
    T::fields(value, [&](const char*, const auto&) { ++count; });
    Doc doc = Doc::object_for(count);
    T::fields(value, [&](const char* key, const auto& field) {
      if (Doc written = to_doc(field); !written.is_null()) doc.add(key, std::move(written));
    });
    return doc;
  }
}

/// For stored records, and for input that a schema has checked. Throws InvalidInput on an unknown enum name.
template <class T>
T from_doc(const Doc& doc) {
  using fields_detail::kIs;
  T value{};
  if constexpr (NamedEnum<T>) {
    const auto known = enum_from<T>(doc.text());
    if (!known)
      throw InvalidInput("unknown value '" + doc.text() + "'; " + suggest(doc.text(), all_names<T>()));
    value = *known;
  } else if constexpr (std::is_same_v<T, Doc>) {
    value = doc;
  } else if constexpr (std::is_same_v<T, bool>) {
    value = doc.boolean();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(doc.integer());
  } else if constexpr (std::is_floating_point_v<T>) {
    value = doc.number();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = doc.text();
  } else if constexpr (std::is_same_v<T, Duration>) {
    value = doc.is_string() ? parse_duration(doc.text()) : Duration(doc.integer());
  } else if constexpr (std::is_same_v<T, Time>) {
    value = from_epoch(Duration(doc.integer()));
  } else if constexpr (kIs<T, std::optional>) {
    if (!doc.is_null()) value = from_doc<typename T::value_type>(doc);
  } else if constexpr (kIs<T, std::vector>) {
    value.reserve(doc.items().size());
    for (const Doc& item : doc.items()) value.push_back(from_doc<typename T::value_type>(item));
  } else if constexpr (kIs<T, std::map>) {
    // Keys mostly come sorted.
    for (const auto& [key, item] : doc.members())
      value.insert_or_assign(value.end(), key, from_doc<typename T::mapped_type>(item));
  } else {
    T::fields(value, [&](const char* key, auto& field) {
      if (const Doc& found = doc[key]; !found.is_null())
        field = from_doc<std::remove_cvref_t<decltype(field)>>(found);
    });
  }
  return value;
}

}  // namespace muster
