#include "features/nvlink/rpc/metrics_server.h"

namespace muster::nvlink {
namespace {

/// The HTTP library compresses text/*. For a large fabric gzip takes several times as long as all the rest,
/// and the Brotli that browsers accept takes far longer still. Media types ignore case, and its test does
/// not.
const char* content_type(const HttpRequest& request, size_t bytes) {
  constexpr size_t kWorthCompressing = 256 * 1024;
  const bool spared = bytes > kWorthCompressing && request.headers.contains("accept-encoding");
  return spared ? "Text/plain; version=0.0.4; charset=utf-8" : "text/plain; version=0.0.4; charset=utf-8";
}

}  // namespace

std::unique_ptr<HttpServer> serve_metrics(const PartitionController& controller, const Listening& listening) {
  const auto handler = [&controller, access = listening.access](const HttpRequest& request) -> HttpResponse {
    if (request.path == "/healthz") return {.body = "ok\n"};
    if (request.path != "/metrics") return {404, "the metrics are at /metrics\n"};
    const auto header = request.headers.find("authorization");
    if (access && !access->identify(header == request.headers.end() ? "" : header->second, {}))
      return {.status = 401, .body = "a token is needed\n", .headers = {{"WWW-Authenticate", "Bearer"}}};
    std::string text = controller.metrics();
    const char* type = content_type(request, text.size());
    return {200, std::move(text), type};
  };
  HttpServer::Certificates certificates;
  if (!listening.tls.certificate.empty())
    certificates = [tls = listening.tls] { return TlsIdentity{tls.certificate, tls.key}; };
  return std::make_unique<HttpServer>(listening.address.text(), handler, certificates);
}

}  // namespace muster::nvlink
