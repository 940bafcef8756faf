#include "features/nvlink/rpc/transport.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace muster::nvlink {
namespace {

template <class Object, class Reader>
std::shared_ptr<Object> from_pem(const std::string& text, Reader read, void (*release)(Object*)) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  pem_password_cb* const no_password = [](char*, int, int, void*) { return 0; };
  std::shared_ptr<Object> object(read(input.get(), nullptr, no_password, nullptr), release);
  ERR_clear_error();
  return object;
}

std::shared_ptr<X509> read_certificate(const std::string& path, std::string& text) {
  text = read_text_file(path);
  auto certificate = from_pem(text, PEM_read_bio_X509, X509_free);
  if (!certificate) throw InvalidInput(path + " holds no certificate in PEM form");
  return certificate;
}

}  // namespace

bool Address::is_loopback() const {
  in_addr number{};
  if (inet_pton(AF_INET, host.c_str(), &number) == 1) return ntohl(number.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

Address parse_address(const std::string& text, int default_port) {
  const size_t colon = text.ends_with(']') ? std::string::npos : text.rfind(':');
  const std::string host = colon == 0 ? "127.0.0.1" : text.substr(0, colon);
  const int64_t port =
      colon == std::string::npos ? default_port : parse_int(text.substr(colon + 1)).value_or(-1);
  in6_addr number{};
  const bool is_ipv6 = host.size() > 2 && host.starts_with('[') && host.ends_with(']') &&
                       inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &number) == 1;
  const bool is_name = !host.empty() && !parse_int(host) && std::ranges::all_of(host, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  });
  if ((!is_ipv6 && !is_name) || port < 0 || port > 65535)
    throw InvalidInput("'{}' is not an address such as 127.0.0.1:{}", text, default_port);
  return {host, static_cast<int>(port)};
}

TlsFiles read_tls_files(const std::string& authority, const std::string& certificate,
                        const std::string& key) {
  TlsFiles files;
  if (!authority.empty()) read_certificate(authority, files.authority);
  if (certificate.empty() != key.empty()) throw InvalidInput("give a TLS certificate and its key together");
  if (certificate.empty()) return files;
  const std::shared_ptr<X509> own = read_certificate(certificate, files.certificate);
  files.key = read_text_file(key);
  const auto secret = from_pem(files.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (!secret) throw InvalidInput(key + " holds no private key in PEM form, or one that needs a password");
  if (X509_check_private_key(own.get(), secret.get()) != 1)
    throw InvalidInput("{} is not the key of {}", key, certificate);
  return files;
}

}  // namespace muster::nvlink
