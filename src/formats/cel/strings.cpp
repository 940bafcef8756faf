#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/cel/functions.h"
#include "formats/cel/print.h"
#include "formats/cel/unicode.h"

namespace muster::cel {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// Like string_view::find, but in linear time whatever the text.
size_t find_part(std::string_view text, std::string_view part, size_t from = 0) {
  if (part.empty()) return from;
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? kNowhere : static_cast<const char*>(found) - text.data();
}

/// The byte at which the code point numbered `index` starts. The end of the text counts as one.
size_t byte_at(std::string_view text, int64_t index) {
  size_t bytes = 0;
  int64_t count = 0;
  for (const std::string_view character : Characters(text)) {
    if (count == index) break;
    bytes += character.size();
    ++count;
  }
  if (count != index)
    fail(fmt::format("the index {} is outside a string of {}", index, count_of(count, "character")));
  return bytes;
}

Value index_at(std::string_view text, size_t byte) {
  return byte == kNowhere ? -1 : static_cast<int64_t>(count_characters(text.substr(0, byte)));
}

Value string_size(const Call& c) { return static_cast<int64_t>(count_characters(c[0].text())); }
Value bytes_size(const Call& c) { return static_cast<int64_t>(c[0].text().size()); }
Value text_contains(const Call& c) { return find_part(c[0].text(), c[1].text()) != kNowhere; }
Value text_starts_with(const Call& c) { return c[0].text().starts_with(c[1].text()); }
Value text_ends_with(const Call& c) { return c[0].text().ends_with(c[1].text()); }

Value char_at(const Call& c) {
  const std::string_view text = c[0].text();
  return std::string(*Characters(text.substr(byte_at(text, c[1].integer()))));
}

Value index_of(const Call& c) {
  const std::string_view text = c[0].text();
  return index_at(text, find_part(text, c[1].text(), c.count == 3 ? byte_at(text, c[2].integer()) : 0));
}

Value last_index_of(const Call& c) {
  const std::string_view text = c[0].text();
  const std::string& part = c[1].text();
  const std::string_view searched =
      c.count == 3 ? text.substr(0, byte_at(text, c[2].integer()) + part.size()) : text;
  const size_t from_end =
      find_part(std::string(searched.rbegin(), searched.rend()), std::string(part.rbegin(), part.rend()));
  return index_at(text, from_end == kNowhere ? kNowhere : searched.size() - from_end - part.size());
}

Value substring(const Call& c) {
  const std::string& text = c[0].text();
  const size_t start = byte_at(text, c[1].integer());
  const size_t end = c.count == 3 ? byte_at(text, c[2].integer()) : text.size();
  if (end < start)
    fail(fmt::format("the range starts at {}, after its end at {}", c[1].integer(), c[2].integer()));
  return text.substr(start, end - start);
}

Value replace_parts(const Call& c) {
  std::string_view rest = c[0].text();
  const std::string& part = c[1].text();
  const std::string& replacement = c[2].text();
  std::string out;
  // A negative count means all, and so never reaches zero.
  for (uint64_t left = c.count == 4 ? c[3].unsigned_integer() : UINT64_MAX; left > 0; --left) {
    const size_t found = find_part(rest, part);
    if (found == kNowhere) break;
    c.budget.spend_on_text(replacement.size());
    out.append(rest.substr(0, found)).append(replacement);
    rest.remove_prefix(found + part.size());
    if (!part.empty()) continue;
    // The empty string lies before each character, and at the end.
    if (rest.empty()) break;
    const std::string_view character = *Characters(rest);
    out += character;
    rest.remove_prefix(character.size());
  }
  return out.append(rest);
}

Value split_at(const Call& c) {
  std::string_view rest = c[0].text();
  const std::string& separator = c[1].text();
  const uint64_t most = c.count == 3 ? c[2].unsigned_integer() : UINT64_MAX;
  Value::List pieces;
  if (most == 0 || (rest.empty() && separator.empty())) return pieces;
  while (pieces.size() + 1 < most) {
    const size_t end = separator.empty() ? (*Characters(rest)).size() : find_part(rest, separator);
    if (end >= rest.size()) break;
    c.budget.spend(2);  // A string of its own takes more room than a number.
    pieces.emplace_back(std::string(rest.substr(0, end)));
    rest.remove_prefix(end + separator.size());
  }
  pieces.emplace_back(std::string(rest));
  return pieces;
}

Value join_strings(const Call& c) {
  const std::string_view separator = c.count == 2 ? std::string_view(c[1].text()) : "";
  std::string out;
  for (const Value& item : c[0].items()) {
    if (!item.is(Kind::kString)) fail("'join' needs a list of strings, but found " + item.type_name());
    c.budget.spend_on_text(separator.size());
    if (&item != c[0].items().data()) out += separator;
    out += item.text();
  }
  return out;
}

/// Unicode's White_Space property.
bool is_white_space(char32_t c) {
  return (c >= 0x09 && c <= 0x0d) || c == 0x20 || c == 0x85 || c == 0xa0 || c == 0x1680 ||
         (c >= 0x2000 && c <= 0x200a) || c == 0x2028 || c == 0x2029 || c == 0x202f || c == 0x205f ||
         c == 0x3000;
}

Value trim_space(const Call& c) {
  const char* start = nullptr;
  const char* end = nullptr;
  for (const std::string_view character : Characters(c[0].text())) {
    if (is_white_space(code_point(character))) continue;
    if (start == nullptr) start = character.begin();
    end = character.end();
  }
  return start == nullptr ? std::string() : std::string(start, end);
}

Value reverse_string(const Call& c) {
  std::string out = c[0].text();
  auto end = out.end();
  for (const std::string_view character : Characters(c[0].text()))
    end = std::copy_backward(character.begin(), character.end(), end);
  return out;
}

constexpr Overload kStringFunctions[] = {
    {"size", "s", string_size},
    {".size", "s", string_size},
    {"size", "y", bytes_size, Overload::Cost::kOwn},
    {".size", "y", bytes_size, Overload::Cost::kOwn},
    {".contains", "ss", text_contains},
    {".startsWith", "ss", text_starts_with},
    {".endsWith", "ss", text_ends_with},
    {".charAt", "si", char_at},
    {".indexOf", "ss", index_of},
    {".indexOf", "ssi", index_of},
    {".lastIndexOf", "ss", last_index_of},
    {".lastIndexOf", "ssi", last_index_of},
    {".substring", "si", substring},
    {".substring", "sii", substring},
    {".replace", "sss", replace_parts},
    {".replace", "sssi", replace_parts},
    {".split", "ss", split_at},
    {".split", "ssi", split_at},
    {".join", "l", join_strings},
    {".join", "ls", join_strings},
    {".trim", "s", trim_space},
    {".reverse", "s", reverse_string},
    {".lowerAscii", "s", [](const Call& c) -> Value { return absl::AsciiStrToLower(c[0].text()); }},
    {".upperAscii", "s", [](const Call& c) -> Value { return absl::AsciiStrToUpper(c[0].text()); }},
    {"strings.quote", "s", [](const Call& c) -> Value { return quote(c[0].text()); }},
};

}  // namespace

Overloads string_overloads() { return kStringFunctions; }

}  // namespace muster::cel
