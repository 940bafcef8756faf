#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "clients/http/tls_acceptor.h"

namespace muster {

struct HttpRequest {
  std::string method;
  std::string path;
  std::string body;
  /// By their names in lower case.
  std::map<std::string, std::string> headers;
  std::map<std::string, std::string> query;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  std::map<std::string, std::string> headers;
};

struct HttpConnections {
  /// Each open connection holds one.
  size_t threads = 8;
  /// How long an idle connection stays open. Closing it loses a request that is just being sent, so for
  /// callers that do not send it again this must be longer than their own limit. Without TLS it delays the
  /// server's end.
  std::chrono::seconds idle_limit{1};
};

/// Serves HTTP/1.1 on threads of its own for as long as it lives.
class HttpServer {
 public:
  /// Runs on several threads at once. What it throws is answered with status 500.
  using Handler = std::function<HttpResponse(const HttpRequest& request)>;
  using Certificates = TlsAcceptor::Certificates;

  /// `address` is HOST:PORT, or :PORT for every interface; port 0 takes a free one. It speaks TLS if there
  /// are `certificates`. Throws InvalidInput or CouldNotTest.
  HttpServer(const std::string& address, Handler handler, Certificates certificates = {},
             HttpConnections connections = {});
  ~HttpServer();

  int port() const;
  /// From now on each answer tells its caller to leave the connection.
  void drain();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster
