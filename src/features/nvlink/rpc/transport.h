#pragma once

#include <string>

// Addresses and TLS files, for both ends. Each function throws InvalidInput.

namespace muster::nvlink {

constexpr int kGrpcPort = 9370;
constexpr int kMetricsPort = 9372;

struct Address {
  /// An IPv6 address is in brackets.
  std::string host;
  int port = 0;

  std::string text() const { return host + ":" + std::to_string(port); }
  /// Any name but localhost may lead elsewhere.
  bool is_loopback() const;
};

/// Reads HOST:PORT, HOST, or :PORT, which is on loopback.
Address parse_address(const std::string& text, int default_port);

/// PEM text. Each may be empty, but a certificate and its key come together.
struct TlsFiles {
  std::string authority;
  std::string certificate;
  std::string key;
};

/// Checks them too, since gRPC would only say that it cannot listen or connect.
TlsFiles read_tls_files(const std::string& authority, const std::string& certificate, const std::string& key);

}  // namespace muster::nvlink
