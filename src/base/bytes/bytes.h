#pragma once

#include <string>
#include <string_view>

// Encodings of bytes. Decoding throws InvalidInput.

namespace muster {

std::string to_base64(std::string_view bytes);
/// Passes over white space.
std::string from_base64(std::string_view text);

/// As base64.
std::string hmac_sha256(std::string_view key, std::string_view bytes);

/// The same bytes always give the same result.
std::string gzip(std::string_view bytes);
std::string gunzip(std::string_view bytes, size_t most_bytes = size_t{256} << 20);

}  // namespace muster
