#include "clients/http/server.h"

#include <httplib.h>

#include <atomic>
#include <optional>
#include <thread>

#include "base/error.h"
#include "base/tcp.h"
#include "base/text.h"

namespace muster {
namespace {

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
  std::optional<TlsAcceptor> tls;
  std::unique_ptr<httplib::Server> server;
  int port = 0;
  std::atomic<bool> draining = false;
  std::atomic<bool> ended = false;
  std::jthread listener;

  void bind(const std::string& address) {
    const size_t colon = address.rfind(':');
    const int64_t wanted =
        colon == std::string::npos ? -1 : parse_int(address.substr(colon + 1)).value_or(-1);
    if (wanted < 0 || wanted > 65535) throw InvalidInput("'{}' is not HOST:PORT", address);
    const std::string host = host_in(address);
    for (const std::string& candidate : host.empty() ? Strings{"::", "0.0.0.0"} : Strings{host}) {
      port = wanted == 0 ? server->bind_to_any_port(candidate) : static_cast<int>(wanted);
      if (wanted == 0 ? port > 0 : server->bind_to_port(candidate, port)) return;
    }
    throw_system_error("cannot listen on " + address);
  }
};

HttpServer::HttpServer(const std::string& address, Handler handler, Certificates certificates,
                       HttpConnections connections)
    : state_(std::make_unique<State>()) {
  if (certificates) state_->tls.emplace(std::move(certificates));
  const auto set_up_tls = [this](SSL_CTX& context) { return state_->tls->set_up(context); };
  state_->server =
      state_->tls ? std::make_unique<httplib::SSLServer>(set_up_tls) : std::make_unique<httplib::Server>();
  httplib::Server& server = *state_->server;
  server.new_task_queue = [connections] { return new httplib::ThreadPool(connections.threads); };
  server.set_tcp_nodelay(true).set_payload_max_length(size_t{16} << 20);
  server.set_keep_alive_max_count(10'000).set_keep_alive_timeout(connections.idle_limit.count());
  int listening = -1;
  // The library's own options would let two servers share a port.
  server.set_socket_options([&listening](int socket) {
    const int on = 1;
    setsockopt(listening = socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  const auto route = [handler = std::move(handler), connections, state = state_.get()](
                         const httplib::Request& in, httplib::Response& out) {
    answer(handler, in, out);
    // Idle connections must leave threads for new callers.
    const bool crowded = state->tls && state->tls->open_connections() > connections.threads / 2;
    if (crowded || state->draining) out.set_header("Connection", "close");
  };
  // Routes are regular expressions, which the standard library matches by recursion.
  server.set_pre_routing_handler([](const httplib::Request& in, httplib::Response& out) {
    if (in.path.size() <= 512) return httplib::Server::HandlerResponse::Unhandled;
    out.status = 414;
    return httplib::Server::HandlerResponse::Handled;
  });
  server.Get(".*", route).Post(".*", route).Put(".*", route).Patch(".*", route).Delete(".*", route);
  state_->bind(address);
  // The library's backlog of five would drop connections in a burst.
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
  if (state_->tls) state_->tls->stop_reading();
}

int HttpServer::port() const { return state_->port; }

void HttpServer::drain() { state_->draining = true; }

}  // namespace muster
