#pragma once

#include <memory>

#include "clients/http/server.h"
#include "features/nvlink/rpc/server.h"

namespace muster::nvlink {

/// Serves /metrics and /healthz. Where there is a list of clients, /metrics takes the token of any. Throws
/// CouldNotTest.
std::unique_ptr<HttpServer> serve_metrics(const PartitionController& controller, const Listening& listening);

}  // namespace muster::nvlink
