#include "base/bytes/bytes.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#define ZLIB_CONST
#include <zlib.h>

#include <memory>

#include "base/error.h"

namespace muster {
namespace {

/// The largest window, with a gzip header.
constexpr int kGzipWindow = 15 + 16;

const unsigned char* as_unsigned(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* writable(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::string to_base64(std::string_view bytes) { return absl::Base64Escape({bytes.data(), bytes.size()}); }

std::string from_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) throw InvalidInput("not base64");
  return bytes;
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  std::string code(32, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_unsigned(bytes), bytes.size(),
           writable(code), nullptr) == nullptr)
    throw std::runtime_error("OpenSSL cannot compute an HMAC");
  return to_base64(code);
}

std::string gzip(std::string_view bytes) {
  z_stream stream{.next_in = as_unsigned(bytes), .avail_in = static_cast<uInt>(bytes.size())};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_out = writable(packed);
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  return packed;
}

std::string gunzip(std::string_view bytes, size_t most_bytes) {
  z_stream stream{.next_in = as_unsigned(bytes), .avail_in = static_cast<uInt>(bytes.size())};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  std::string plain;
  std::string piece(size_t{64} << 10, '\0');
  for (int result = Z_OK; result != Z_STREAM_END;) {
    stream.next_out = writable(piece);
    stream.avail_out = static_cast<uInt>(piece.size());
    result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) throw InvalidInput("not gzip, or cut short");
    plain.append(piece, 0, piece.size() - stream.avail_out);
    if (plain.size() > most_bytes) throw InvalidInput("unpacks to over {} bytes", most_bytes);
  }
  return plain;
}

}  // namespace muster
