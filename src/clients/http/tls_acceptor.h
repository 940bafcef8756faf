#pragma once

#include <openssl/types.h>

#include <functional>
#include <memory>
#include <string>

namespace muster {

/// A certificate, with its chain, and its key, as PEM.
struct TlsIdentity {
  std::string certificate;
  std::string key;
};

/// A server's side of TLS: it presents the current certificate, and knows the connections that are open. It
/// must outlive them.
class TlsAcceptor {
 public:
  /// Asked at each handshake, so that a certificate can be renewed. If it throws, that handshake fails.
  using Certificates = std::function<TlsIdentity()>;

  explicit TlsAcceptor(Certificates certificates);
  ~TlsAcceptor();

  bool set_up(SSL_CTX& context);
  size_t open_connections() const;
  /// No connection waits for another request. Answers that are under way still go out.
  void stop_reading();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster
