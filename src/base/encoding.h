#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster {

/// The length of the valid UTF-8 character that `text` starts with, or 0.
size_t utf8_length(std::string_view text);
/// Where the first byte that is not UTF-8 lies.
std::optional<size_t> find_invalid_utf8(std::string_view text);
/// The number of one character; U+FFFD for a stray byte.
char32_t code_point(std::string_view character);
void append_utf8(std::string& text, char32_t code);
/// `text` with each run of bytes that are not UTF-8 replaced by U+FFFD.
std::string repair_utf8(std::string_view text);
/// Cuts it between characters, to at most `limit` bytes and "...".
void shorten(std::string& text, size_t limit);

/// Whether a file that starts so is UTF-16 or UTF-32.
bool is_wide_text(std::string_view start);
/// A file's bytes as UTF-8, with no byte order mark.
std::string decode_text(std::string bytes);
/// The same, with CRLF and CR turned into LF.
std::string normalize_text(std::string bytes);

/// Percent-encodes all but the unreserved characters of a URL, and those in `kept`.
std::string escape_url(std::string_view text, std::string_view kept = {});

}  // namespace muster
