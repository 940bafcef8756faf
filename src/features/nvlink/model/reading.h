#pragma once

#include <map>
#include <string>
#include <vector>

#include "features/nvlink/model/domain.h"

// Real GPUs, from what nvidia-smi or `muster-probe fabric` printed on their hosts.

namespace muster::nvlink {

/// Prints all that read_host understands.
inline constexpr const char* kSmiScript = "nvidia-smi -q -x; nvidia-smi nvlink -s; nvidia-smi nvlink -gt d";

inline constexpr const char* kNotReadYet = "it has not been read yet";

struct HostReading {
  /// By the UUID of their domain, which is empty for those in none. Their slots are not set.
  std::map<std::string, std::vector<DomainGpu>> gpus;
  /// Why the host could not be read this time, or not in full. The GPUs are then as last seen.
  std::string problem;
  /// The most that any reading has shown: each GPU's links, by its index, and whether it was in a domain.
  std::map<int, int> most_links;
  bool has_joined = false;
};

/// `text` holds `nvidia-smi -q`, `-q -x` or a CSV query with its header, and may go on with `nvlink -s` and
/// `nvlink -gt d`. A host that shows less than `before` did is not healthy. Throws InvalidInput if the text
/// is cut off or shows no GPU.
HostReading read_host(const std::string& host, std::string_view text, const HostReading& before = {});

/// Replaces the snapshot's observed domains and lone hosts.
void set_observed(Snapshot& snapshot, const std::map<std::string, HostReading>& readings);

}  // namespace muster::nvlink
