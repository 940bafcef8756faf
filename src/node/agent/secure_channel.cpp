#include "node/agent/secure_channel.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace muster {
namespace {

constexpr std::string_view kIdentity = "muster";

unsigned copy_key(SSL* ssl, unsigned char* key, unsigned capacity) {
  const auto* secret = static_cast<const std::string*>(SSL_get_app_data(ssl));
  if (secret->size() > capacity) return 0;
  std::ranges::copy(*secret, key);
  return static_cast<unsigned>(secret->size());
}

unsigned agent_key(SSL* ssl, const char* /*hint*/, char* identity, unsigned identity_capacity,
                   unsigned char* key, unsigned capacity) {
  identity[kIdentity.copy(identity, identity_capacity - 1)] = '\0';
  return copy_key(ssl, key, capacity);
}

unsigned coordinator_key(SSL* ssl, const char* /*identity*/, unsigned char* key, unsigned capacity) {
  return copy_key(ssl, key, capacity);
}

SSL_CTX* tls_context() {
  static SSL_CTX* const context = [] {
    // The host's openssl.cnf may name providers that a statically linked library cannot load.
    OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
    SSL_CTX* made = SSL_CTX_new(TLS_method());
    if (made == nullptr) throw CouldNotTest("cannot set up TLS");
    SSL_CTX_set_min_proto_version(made, TLS1_3_VERSION);
    SSL_CTX_set_ciphersuites(made, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_num_tickets(made, 0);
    SSL_CTX_set_mode(made, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_psk_client_callback(made, agent_key);
    SSL_CTX_set_psk_server_callback(made, coordinator_key);
    return made;
  }();
  return context;
}

}  // namespace

std::string make_secret() {
  tls_context();
  std::array<unsigned char, 32> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1)
    throw CouldNotTest("no random numbers are available for a secret");
  std::string secret;
  for (const unsigned char byte : bytes) secret += fmt::format("{:02x}", byte);
  return secret;
}

struct SecureChannel::Tls {
  std::string secret;
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl{SSL_new(tls_context()), SSL_free};
};

SecureChannel::SecureChannel(Role role, std::string secret, Fd input, Fd output)
    : tls_(std::make_unique<Tls>()), input_(std::move(input)), output_(std::move(output)) {
  SSL* ssl = tls_->ssl.get();
  if (ssl == nullptr) throw CouldNotTest("cannot set up TLS");
  tls_->secret = std::move(secret);
  SSL_set_app_data(ssl, &tls_->secret);
  SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  // No certificate is trusted, so a coordinator that offers one in place of the secret fails the handshake.
  if (role == Role::kAgent) SSL_set_verify(ssl, SSL_VERIFY_PEER, nullptr);
  (role == Role::kAgent ? SSL_set_connect_state : SSL_set_accept_state)(ssl);
  set_nonblocking(input_.get());
  set_nonblocking(output_fd());
  decrypt();
  flush();
}

SecureChannel::~SecureChannel() = default;

void SecureChannel::watch(Poller& poller) {
  if (!fault_.empty()) return;
  poller.on_readable(input_.get(), [this] { read_wire(); });
  if (!unsent_wire_.empty()) poller.on_writable(output_fd(), [this] { flush(); });
}

void SecureChannel::send(const Message& message) {
  if (!fault_.empty()) return;
  unsent_plain_ += encode(message);
  flush();
}

void SecureChannel::read_wire() {
  std::string bytes;
  if (!read_some(input_.get(), bytes)) fail("the connection closed");
  BIO_write(SSL_get_rbio(tls_->ssl.get()), bytes.data(), static_cast<int>(bytes.size()));
  decrypt();
  flush();
}

/// Reading also drives the handshake.
void SecureChannel::decrypt() {
  SSL* ssl = tls_->ssl.get();
  std::array<char, 16384> chunk;
  int got = 0;
  ERR_clear_error();
  while ((got = SSL_read(ssl, chunk.data(), chunk.size())) > 0) {
    received_.append(chunk.data(), got);
    last_heard_ = current_time();
  }
  if (SSL_get_error(ssl, got) != SSL_ERROR_WANT_READ) {
    const char* cause = ERR_reason_error_string(ERR_get_error());
    fail(fmt::format("TLS failed: {}", cause != nullptr ? cause : "the connection closed"));
  }
  std::string_view rest = received_;
  try {
    while (auto message = take_message(rest)) arrived_.push_back(std::move(*message));
  } catch (const CouldNotTest& error) {
    fail(error.what());
  }
  received_.erase(0, received_.size() - rest.size());
}

void SecureChannel::flush() {
  SSL* ssl = tls_->ssl.get();
  if (fault_.empty() && !unsent_plain_.empty() && SSL_is_init_finished(ssl) == 1) {
    if (SSL_write(ssl, unsent_plain_.data(), static_cast<int>(unsent_plain_.size())) <= 0)
      fail("TLS failed to encrypt");
    unsent_plain_.clear();
  }
  std::array<char, 16384> chunk;
  for (int got = 0; (got = BIO_read(SSL_get_wbio(ssl), chunk.data(), chunk.size())) > 0;)
    unsent_wire_.append(chunk.data(), got);
  // A reader that has gone shows on the input too, after whatever it still had to say.
  if (!write_some(output_fd(), unsent_wire_)) unsent_wire_.clear();
}

void SecureChannel::fail(std::string cause) {
  if (fault_.empty()) fault_ = std::move(cause);
}

}  // namespace muster
