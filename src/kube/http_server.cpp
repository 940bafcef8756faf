#include "kube/http_server.h"

#include <fmt/core.h>
#include <httplib.h>

#include <atomic>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "kube/log.h"

namespace muster::kube {
namespace {

using PemReader = std::unique_ptr<BIO, decltype(&BIO_free)>;

PemReader read_pem(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

bool present(SSL* connection, const TlsIdentity& identity) {
  const PemReader chain = read_pem(identity.certificate);
  const std::unique_ptr<X509, decltype(&X509_free)> own(
      PEM_read_bio_X509(chain.get(), nullptr, nullptr, nullptr), X509_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(read_pem(identity.key).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  if (!own || !key || SSL_use_cert_and_key(connection, own.get(), key.get(), nullptr, 1) != 1) return false;
  while (X509* issuer = PEM_read_bio_X509(chain.get(), nullptr, nullptr, nullptr))
    SSL_add0_chain_cert(connection, issuer);
  // Reading to the end leaves an error, which would be taken for the handshake's.
  ERR_clear_error();
  return true;
}

int on_handshake(SSL* connection, void* certificates) {
  try {
    if (present(connection, (*static_cast<HttpServer::Certificates*>(certificates))())) return 1;
    log_warning("the server's certificate or key cannot be read, or they do not match");
  } catch (const std::exception& error) {
    log_warning(fmt::format("the server has no certificate: {}", error.what()));
  }
  return 0;
}

void answer(const HttpServer::Handler& handler, const httplib::Request& in, httplib::Response& out) {
  HttpRequest request{in.method, in.path, in.body, {}, {in.params.begin(), in.params.end()}};
  for (const auto& [name, value] : in.headers) request.headers[to_lower(name)] = value;
  HttpResponse response;
  try {
    response = handler(request);
  } catch (const std::exception& error) {
    response = {500, error.what()};
  }
  out.status = response.status;
  out.set_content(response.body, response.content_type);
  for (const auto& [name, value] : response.headers) out.set_header(name, value);
}

}  // namespace

struct HttpServer::State {
  Certificates certificates;
  std::unique_ptr<httplib::Server> server;
  int port = 0;
  std::atomic<bool> ended = false;
  std::jthread listener;

  void bind(const std::string& address) {
    const size_t colon = address.rfind(':');
    const int64_t wanted =
        colon == std::string::npos ? -1 : parse_int(address.substr(colon + 1)).value_or(-1);
    if (wanted < 0 || wanted > 65535) throw InvalidInput(fmt::format("'{}' is not HOST:PORT", address));
    const std::string host =
        address.starts_with('[') ? address.substr(1, colon - 2) : address.substr(0, colon);
    for (const std::string& candidate : host.empty() ? Strings{"::", "0.0.0.0"} : Strings{host}) {
      port = wanted == 0 ? server->bind_to_any_port(candidate) : static_cast<int>(wanted);
      if (wanted == 0 ? port > 0 : server->bind_to_port(candidate, port)) return;
    }
    throw_system_error("cannot listen on " + address);
  }
};

HttpServer::HttpServer(const std::string& address, Handler handler, Certificates certificates, size_t threads)
    : state_(std::make_unique<State>()) {
  state_->certificates = std::move(certificates);
  const auto set_up_tls = [this](SSL_CTX& context) {
    SSL_CTX_set_cert_cb(&context, on_handshake, &state_->certificates);
    return SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION) == 1;
  };
  state_->server = state_->certificates ? std::make_unique<httplib::SSLServer>(set_up_tls)
                                        : std::make_unique<httplib::Server>();
  httplib::Server& server = *state_->server;
  server.new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
  server.set_tcp_nodelay(true).set_payload_max_length(size_t{16} << 20);
  server.set_keep_alive_max_count(10'000).set_keep_alive_timeout(1);
  int listening = -1;
  // The library's own options would let two servers share a port.
  server.set_socket_options([&listening](int socket) {
    const int on = 1;
    setsockopt(listening = socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  const auto route = [handler = std::move(handler)](const httplib::Request& in, httplib::Response& out) {
    answer(handler, in, out);
  };
  // Routes are regular expressions, which the standard library matches by recursion.
  server.set_pre_routing_handler([](const httplib::Request& in, httplib::Response& out) {
    if (in.path.size() <= 512) return httplib::Server::HandlerResponse::Unhandled;
    out.status = 414;
    return httplib::Server::HandlerResponse::Handled;
  });
  server.Get(".*", route).Post(".*", route).Put(".*", route).Patch(".*", route).Delete(".*", route);
  state_->bind(address);
  // Its backlog of five would drop connections in a burst.
  listen(listening, SOMAXCONN);
  state_->listener = std::jthread([state = state_.get()] {
    state->server->listen_after_bind();
    state->ended = true;
  });
}

HttpServer::~HttpServer() {
  // A server that is told to stop before it has begun would not.
  while (!state_->ended && !state_->server->is_running()) std::this_thread::yield();
  state_->server->stop();
}

int HttpServer::port() const { return state_->port; }

}  // namespace muster::kube
