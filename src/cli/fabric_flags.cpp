#include "cli/fabric_flags.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "formats/doc/schema.h"

namespace muster::cli {

std::vector<Parameter> fabric_flags(FabricFlagNames names) {
  const std::string prefix = names.prefix;
  return grouped(
      "The partition controller",
      {value_flag(names.address, "ADDR", "The partition controller, such as 127.0.0.1:9370"),
       value_flag(prefix + "tls-ca", "FILE", "The authority that signs the other end's certificate"),
       value_flag(prefix + "tls-cert", "FILE", "This end's certificate"),
       value_flag(prefix + "tls-key", "FILE", "Its key"),
       value_flag(prefix + "token-file", "FILE", "Holds the client's token"),
       value_flag(prefix + "timeout", "TIME", "For each call (default 10s)")});
}

nvlink::ControllerEndpoint chosen_fabric(const Arguments& arguments, FabricFlagNames names) {
  const auto setting = [&](const std::string& flag, std::string variable, const std::string& otherwise) {
    std::ranges::transform(variable, variable.begin(),
                           [](unsigned char c) { return c == '-' ? '_' : std::toupper(c); });
    const char* value = std::getenv(("MUSTER_FABRIC_" + variable).c_str());
    return arguments.value(flag, value != nullptr && *value != '\0' ? value : otherwise);
  };
  // Absolute, so that a run can be resumed from another folder.
  const auto file = [&](const std::string& name) {
    const std::string path = setting(names.prefix + name, name, "");
    return path.empty() ? path : std::filesystem::absolute(path).string();
  };
  const nvlink::ControllerEndpoint usual;
  const std::string timeout_flag = std::string(names.prefix) + "timeout";
  const std::string timeout = setting(timeout_flag, "timeout", format_duration(usual.timeout));
  validate(timeout, Schema::duration(), timeout_flag);
  return {.address = setting(names.address, "server", usual.address),
          .ca_file = file("tls-ca"),
          .certificate_file = file("tls-cert"),
          .key_file = file("tls-key"),
          .token_file = file("token-file"),
          .timeout = parse_duration(timeout)};
}

std::optional<nvlink::ControllerEndpoint> fabric_to_ask(const Arguments& arguments,
                                                        const std::string& address) {
  for (const Parameter& flag : fabric_flags())
    require_flag_with(arguments, kFabricFlags.address, {flag.names});
  if (address.empty() && !arguments.has(kFabricFlags.address)) return std::nullopt;
  nvlink::ControllerEndpoint endpoint = chosen_fabric(arguments);
  if (!address.empty() && endpoint.address != address)
    throw InvalidInput("the manifest names the partition controller at " + address +
                       "; to ask it, give --fabric " + address);
  return endpoint;
}

}  // namespace muster::cli
