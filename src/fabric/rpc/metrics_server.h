#pragma once

#include <memory>

#include "fabric/rpc/server.h"
#include "kube/http_server.h"

namespace muster::fabric {

/// Serves /metrics and /healthz. Where there is a list of clients, /metrics takes the token of any. Throws
/// CouldNotTest.
std::unique_ptr<kube::HttpServer> serve_metrics(const Controller& controller, const Listening& listening);

}  // namespace muster::fabric
