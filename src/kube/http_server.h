#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace muster::kube {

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

/// A certificate, with its chain, and its key, as PEM.
struct TlsIdentity {
  std::string certificate;
  std::string key;
};

/// Serves HTTP/1.1 on threads of its own for as long as it lives.
class HttpServer {
 public:
  /// Runs on several threads at once. What it throws is answered with status 500.
  using Handler = std::function<HttpResponse(const HttpRequest& request)>;
  /// Asked at each handshake, so that a certificate can be renewed. If it throws, that handshake fails.
  using Certificates = std::function<TlsIdentity()>;

  /// `address` is HOST:PORT, or :PORT for every interface; port 0 takes a free one. It speaks TLS if there
  /// are `certificates`. Each open connection holds one of the `threads`. Throws InvalidInput or
  /// CouldNotTest.
  HttpServer(const std::string& address, Handler handler, Certificates certificates = {}, size_t threads = 8);
  ~HttpServer();

  int port() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster::kube
