#include "fabric/rpc/metrics_server.h"

namespace muster::fabric {

std::unique_ptr<kube::HttpServer> serve_metrics(const Controller& controller, const Listening& listening) {
  const auto handler = [&controller,
                        access = listening.access](const kube::HttpRequest& request) -> kube::HttpResponse {
    if (request.path == "/healthz") return {.body = "ok\n"};
    if (request.path != "/metrics") return {404, "the metrics are at /metrics\n"};
    const auto header = request.headers.find("authorization");
    if (access && !access->identify(header == request.headers.end() ? "" : header->second, {}))
      return {.status = 401, .body = "a token is needed\n", .headers = {{"WWW-Authenticate", "Bearer"}}};
    // The HTTP library would compress text/* for browsers with Brotli at its slowest, which takes a minute
    // for a large fabric. Media types ignore case, and its test does not.
    const auto encodings = request.headers.find("accept-encoding");
    const bool brotli = encodings != request.headers.end() && contains(encodings->second, "br");
    return {200, controller.metrics(),
            std::string(brotli ? "Text" : "text") + "/plain; version=0.0.4; charset=utf-8"};
  };
  kube::HttpServer::Certificates certificates;
  if (!listening.tls.certificate.empty())
    certificates = [tls = listening.tls] { return kube::TlsIdentity{tls.certificate, tls.key}; };
  return std::make_unique<kube::HttpServer>(listening.address.text(), handler, certificates);
}

}  // namespace muster::fabric
