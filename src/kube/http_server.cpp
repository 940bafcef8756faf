#include "kube/http_server.h"

#include <fmt/core.h>
#include <httplib.h>

#include <atomic>
#include <mutex>
#include <optional>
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

}  // namespace

/// Reading a key costs more than the rest of a handshake, so the last identity is kept as read.
class TlsPresenter {
 public:
  explicit TlsPresenter(HttpServer::Certificates certificates) : certificates_(std::move(certificates)) {}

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

  HttpServer::Certificates certificates_;
  std::mutex mutex_;
  TlsIdentity identity_;
  std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key_{nullptr, EVP_PKEY_free};
  std::vector<std::unique_ptr<X509, decltype(&X509_free)>> chain_;
};

namespace {

int on_handshake(SSL* connection, void* presenter) {
  try {
    if (static_cast<TlsPresenter*>(presenter)->present(connection)) return 1;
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
  std::optional<TlsPresenter> presenter;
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
  if (certificates) state_->presenter.emplace(std::move(certificates));
  const auto set_up_tls = [this](SSL_CTX& context) {
    SSL_CTX_set_cert_cb(&context, on_handshake, &*state_->presenter);
    return SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION) == 1;
  };
  state_->server = state_->presenter ? std::make_unique<httplib::SSLServer>(set_up_tls)
                                     : std::make_unique<httplib::Server>();
  httplib::Server& server = *state_->server;
  server.new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
  server.set_tcp_nodelay(true).set_payload_max_length(size_t{16} << 20);
  // An idle connection holds a thread, so a longer wait would let idle ones lock new callers out.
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
