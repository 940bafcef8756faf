#pragma once

#include <functional>
#include <string>
#include <vector>

#include "features/nvlink/model/domain.h"

// How people write GPUs: worker2, worker2:0-3, worker[1-4]:0,2, or several of those with commas between.

namespace muster::nvlink {

struct PartitionMember {
  std::string host;
  /// Empty for all its GPUs.
  std::vector<int> gpus;
};

/// Throws InvalidInput.
std::vector<PartitionMember> parse_members(const Strings& texts);
/// Reads "0-3,7" into ascending numbers. Throws InvalidInput.
std::vector<int> parse_numbers(std::string_view text);
std::string format_numbers(const std::vector<int>& ascending);

using GpuFilter = std::function<bool(const DomainGpu&)>;

/// One entry for each host that has such GPUs, as in worker2:0-3. `gpus` are by host and index.
Strings members_where(const std::vector<DomainGpu>& gpus, const GpuFilter& wanted);
Strings members_of(const NvlinkDomain& domain, int partition);
/// For a message or a table: beyond a few hosts, those with the same GPUs are folded into n[1-18]:0-3.
std::string abridge(const Strings& members);

}  // namespace muster::nvlink
