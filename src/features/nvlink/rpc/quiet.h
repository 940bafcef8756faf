#pragma once

#include <grpc/support/log.h>

#include <cstdlib>

namespace muster::nvlink {

/// gRPC logs each failed handshake and connection to standard error. GRPC_VERBOSITY brings that back.
inline void quieten_grpc() {
  if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
}

}  // namespace muster::nvlink
