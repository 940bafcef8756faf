#pragma once

#include <string>
#include <string_view>

namespace muster {

/// The length of the valid UTF-8 character that `text` starts with, or 0.
size_t utf8_length(std::string_view text);
void append_utf8(std::string& text, char32_t code_point);
/// Cuts it between characters, to at most `limit` bytes and "...".
void shorten(std::string& text, size_t limit);

/// A file's bytes as UTF-8 with plain line feeds: drops a byte order mark, converts UTF-16 (which
/// PowerShell's `>` writes), and turns CRLF and CR into LF.
std::string normalize_text(std::string bytes);

}  // namespace muster
