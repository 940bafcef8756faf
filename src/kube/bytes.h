#pragma once

#include <string>
#include <string_view>

// The encodings of Secrets and binaryData. Decoding throws InvalidInput.

namespace muster::kube {

std::string to_base64(std::string_view bytes);
/// Passes over white space.
std::string from_base64(std::string_view text);

/// HMAC-SHA256, as base64.
std::string authenticate(std::string_view key, std::string_view bytes);

/// The same bytes always give the same result.
std::string gzip(std::string_view bytes);
std::string gunzip(std::string_view bytes, size_t most_bytes = size_t{256} << 20);

}  // namespace muster::kube
