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
  std::vector<Parameter> parameters = {
      {.names = names.address,
       .value_name = "ADDR",
       .help = "The partition controller, such as 127.0.0.1:9370"},
      {.names = prefix + "tls-ca",
       .value_name = "FILE",
       .help = "The authority that signs the other end's certificate"},
      {.names = prefix + "tls-cert", .value_name = "FILE", .help = "This end's certificate"},
      {.names = prefix + "tls-key", .value_name = "FILE", .help = "Its key"},
      {.names = prefix + "token-file", .value_name = "FILE", .help = "Holds the client's token"},
      {.names = prefix + "timeout", .value_name = "TIME", .help = "For each call (default 10s)"}};
  for (Parameter& parameter : parameters) parameter.group = "The partition controller";
  return parameters;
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

}  // namespace muster::cli
