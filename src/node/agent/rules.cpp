#include "node/agent/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/probe_tests.h"

namespace muster {

bool agent_passes_on(std::string_view name, std::string_view value) {
  constexpr auto kPrefixes =
      std::to_array<std::string_view>({"NCCL_", "GLOO_", "CUDA_", "CUBLAS_", "UCX_", "FI_", "OFI_", "SHARP_",
                                       "MUSTER_NODE", "MUSTER_PROBE_"});
  const auto leads = [&](std::string_view prefix) { return name.starts_with(prefix); };
  // NCCL reads these, such as the topology file that some clouds need, and never runs or writes them.
  const bool only_read =
      name == "NCCL_TOPO_FILE" || name == "NCCL_GRAPH_FILE" || name == "NCCL_IB_ADDR_RANGE";
  const bool names_file = contains(value, "/") || name.ends_with("_FILE") || name.ends_with("_PATH");
  return std::ranges::any_of(kPrefixes, leads) && !contains(name, "=") && (only_read || !names_file);
}

std::string agent_objection(const ProgramRequest& request) {
  if (!is_probe_test(request.words.at(0)))
    return fmt::format("'{}' is not one of the probe's tests", request.words[0]);
  for (const auto& [name, value] : request.env) {
    if (!agent_passes_on(name, value)) return fmt::format("an agent does not set the variable {}", name);
  }
  return "";
}

}  // namespace muster
