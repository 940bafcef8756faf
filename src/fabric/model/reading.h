#pragma once

#include <map>
#include <string>
#include <vector>

#include "fabric/model/domain.h"

// Real GPUs, from what nvidia-smi or `muster-probe fabric` printed on their hosts.

namespace muster::fabric {

/// Prints all that read_host understands.
inline constexpr const char* kSmiScript = "nvidia-smi -q -x; nvidia-smi nvlink -s; nvidia-smi nvlink -gt d";

inline constexpr const char* kNotReadYet = "it has not been read yet";

struct HostReading {
  /// By the UUID of their domain, which is empty for those in none. Their slots are not set.
  std::map<std::string, std::vector<Gpu>> gpus;
  /// Why the host could not be read this time. The GPUs are then those of the last good reading.
  std::string problem;
};

/// `text` holds `nvidia-smi -q`, `-q -x` or a CSV query with its header, and may go on with `nvlink -s` and
/// `nvlink -gt d`. Throws InvalidInput if it is cut off or shows no GPU.
HostReading read_host(const std::string& host, std::string_view text);

/// Replaces the snapshot's observed domains and lone hosts.
void set_observed(Snapshot& snapshot, const std::map<std::string, HostReading>& readings);

}  // namespace muster::fabric
