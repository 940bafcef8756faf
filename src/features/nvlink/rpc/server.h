#pragma once

#include <memory>

#include "features/nvlink/control/access.h"
#include "features/nvlink/control/controller.h"
#include "features/nvlink/rpc/transport.h"

namespace muster::nvlink {

struct Listening {
  /// Port 0 takes a free one.
  Address address;
  /// Its authority signs the clients' certificates.
  TlsFiles tls;
  /// Without it, every caller is an admin.
  std::optional<Access> access;
};

/// Throws InvalidInput if strangers could reach the address, and either read the traffic or call.
void check_protection(const Listening& listening);

/// Serves the controller over gRPC, on threads of its own, until it is destroyed.
class Server {
 public:
  /// Throws InvalidInput or CouldNotTest.
  Server(PartitionController& controller, const Listening& listening);
  ~Server();

  int port() const;

 private:
  struct Running;
  std::unique_ptr<Running> running_;
};

}  // namespace muster::nvlink
