#pragma once

#include "cli/command_line.h"
#include "features/nvlink/rpc/client.h"

namespace muster::cli {

/// What the flags that reach a partition controller are called.
struct FabricFlagNames {
  const char* address;
  /// Of tls-ca, tls-cert, tls-key, token-file and timeout.
  const char* prefix;
};
/// For commands that have nothing else to connect to, and for all others.
constexpr FabricFlagNames kServerFlags{"--server", "--"};
constexpr FabricFlagNames kFabricFlags{"--fabric", "--fabric-"};

std::vector<Parameter> fabric_flags(FabricFlagNames names = kFabricFlags);
/// What is not given comes from MUSTER_FABRIC_SERVER, MUSTER_FABRIC_TLS_CA and so on. Throws InvalidInput.
nvlink::ControllerEndpoint chosen_fabric(const Arguments& arguments, FabricFlagNames names = kFabricFlags);
/// For a run whose Certification names the controller at `address`; nothing if that is empty. The credentials
/// are the user's, so a manifest alone cannot send them anywhere. Throws InvalidInput.
std::optional<nvlink::ControllerEndpoint> fabric_to_ask(const Arguments& arguments,
                                                        const std::string& address);

}  // namespace muster::cli
