#pragma once

#include <memory>

#include "features/nvlink/rpc/server.h"
#include "clients/http/server.h"

namespace muster::fabric {

/// Serves /metrics and /healthz. Where there is a list of clients, /metrics takes the token of any. Throws
/// CouldNotTest.
std::unique_ptr<kube::HttpServer> serve_metrics(const Controller& controller, const Listening& listening);

}  // namespace muster::fabric
