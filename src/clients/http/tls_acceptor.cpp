#include "clients/http/tls_acceptor.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <atomic>
#include <mutex>
#include <stop_token>
#include <vector>

#include "base/logging/log.h"

namespace muster {
namespace {

using PemReader = std::unique_ptr<BIO, decltype(&BIO_free)>;

PemReader read_pem(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

}  // namespace

/// Reading a key costs more than the rest of a handshake, so the last identity is kept as read.
class TlsPresenter {
 public:
  explicit TlsPresenter(TlsAcceptor::Certificates certificates) : certificates_(std::move(certificates)) {}

  bool present(SSL* connection) {
    TlsIdentity identity = certificates_();
    const std::scoped_lock lock(mutex_);
    if (identity.certificate != identity_.certificate || identity.key != identity_.key)
      read(std::move(identity));
    if (chain_.empty() || !key_ ||
        SSL_use_cert_and_key(connection, chain_[0].get(), key_.get(), nullptr, 1) != 1)
      return false;
    for (size_t i = 1; i < chain_.size(); ++i) SSL_add1_chain_cert(connection, chain_[i].get());
    return true;
  }

 private:
  void read(TlsIdentity identity) {
    identity_ = std::move(identity);
    key_.reset(PEM_read_bio_PrivateKey(read_pem(identity_.key).get(), nullptr, nullptr, nullptr));
    chain_.clear();
    const PemReader reader = read_pem(identity_.certificate);
    while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr))
      chain_.emplace_back(next, X509_free);
    // Reading to the end leaves an error, which would be taken for the handshake's.
    ERR_clear_error();
  }

  TlsAcceptor::Certificates certificates_;
  std::mutex mutex_;
  TlsIdentity identity_;
  std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key_{nullptr, EVP_PKEY_free};
  std::vector<std::unique_ptr<X509, decltype(&X509_free)>> chain_;
};

struct TlsConnections {
  std::atomic<size_t> open = 0;
  std::stop_source ending;
};

/// OpenSSL owns it with the connection, and frees it before the socket is closed.
class OpenTlsConnection {
 public:
  static void attach(SSL* connection, TlsConnections& all) {
    static const int slot = SSL_get_ex_new_index(
        0, nullptr, nullptr, nullptr, [](void*, void* attached, CRYPTO_EX_DATA*, int, long, void*) {
          delete static_cast<OpenTlsConnection*>(attached);
        });
    if (SSL_get_ex_data(connection, slot) == nullptr)
      SSL_set_ex_data(connection, slot, new OpenTlsConnection(SSL_get_fd(connection), all));
  }
  ~OpenTlsConnection() { --all_.open; }

 private:
  OpenTlsConnection(int socket, TlsConnections& all)
      : all_(all), on_ending_(all.ending.get_token(), [socket] { shutdown(socket, SHUT_RD); }) {
    ++all_.open;
  }

  TlsConnections& all_;
  std::stop_callback<std::function<void()>> on_ending_;
};

struct TlsAcceptor::State {
  explicit State(Certificates certificates) : presenter(std::move(certificates)) {}

  bool accept(SSL* connection) {
    try {
      OpenTlsConnection::attach(connection, connections);
      if (presenter.present(connection)) return true;
      log_warning("the server's certificate or key cannot be read, or they do not match");
    } catch (const std::exception& error) {
      log_warning(fmt::format("the server has no certificate: {}", error.what()));
    }
    return false;
  }

  TlsPresenter presenter;
  TlsConnections connections;
};

TlsAcceptor::TlsAcceptor(Certificates certificates)
    : state_(std::make_unique<State>(std::move(certificates))) {}
TlsAcceptor::~TlsAcceptor() = default;

bool TlsAcceptor::set_up(SSL_CTX& context) {
  SSL_CTX_set_cert_cb(
      &context,
      [](SSL* connection, void* state) { return static_cast<State*>(state)->accept(connection) ? 1 : 0; },
      state_.get());
  // A resumed session would not pass through that callback.
  SSL_CTX_set_options(&context, SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(&context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(&context, 0);
  return SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION) == 1;
}

size_t TlsAcceptor::open_connections() const { return state_->connections.open; }

void TlsAcceptor::stop_reading() { state_->connections.ending.request_stop(); }

}  // namespace muster
