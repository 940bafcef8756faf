#include "features/nvlink/rpc/metrics_server.h"

namespace muster::fabric {
namespace {

/// The HTTP library compresses text/*. For a large fabric gzip takes several times as long as all the rest,
/// and the Brotli that browsers accept takes far longer still. Media types ignore case, and its test does
/// not.
const char* content_type(const kube::HttpRequest& request, size_t bytes) {
  constexpr size_t kWorthCompressing = 256 * 1024;
  const bool spared = bytes > kWorthCompressing && request.headers.contains("accept-encoding");
  return spared ? "Text/plain; version=0.0.4; charset=utf-8" : "text/plain; version=0.0.4; charset=utf-8";
}

}  // namespace

std::unique_ptr<kube::HttpServer> serve_metrics(const Controller& controller, const Listening& listening) {
  const auto handler = [&controller,
                        access = listening.access](const kube::HttpRequest& request) -> kube::HttpResponse {
    if (request.path == "/healthz") return {.body = "ok\n"};
    if (request.path != "/metrics") return {404, "the metrics are at /metrics\n"};
    const auto header = request.headers.find("authorization");
    if (access && !access->identify(header == request.headers.end() ? "" : header->second, {}))
      return {.status = 401, .body = "a token is needed\n", .headers = {{"WWW-Authenticate", "Bearer"}}};
    std::string text = controller.metrics();
    const char* type = content_type(request, text.size());
    return {200, std::move(text), type};
  };
  kube::HttpServer::Certificates certificates;
  if (!listening.tls.certificate.empty())
    certificates = [tls = listening.tls] { return kube::TlsIdentity{tls.certificate, tls.key}; };
  return std::make_unique<kube::HttpServer>(listening.address.text(), handler, certificates);
}

}  // namespace muster::fabric
