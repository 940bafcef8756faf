#pragma once

#include <string>
#include <vector>

#include "features/nvlink/model/domain.h"
#include "features/nvlink/model/requests.h"

// Finds what a request names. Each throws Refusal, or InvalidInput for a request that is malformed.

namespace muster::nvlink {

/// The domain of that name or UUID, or all of them for an empty one.
std::vector<const NvlinkDomain*> domains_named(const Snapshot& snapshot, const std::string& name);

/// The position of the one domain that is meant: the named one, the only one, or that of the first GPU.
size_t find_domain(const Snapshot& snapshot, const std::string& name, const GpuSelection& gpus = {});
/// The same, for a change: it refuses an observed domain.
NvlinkDomain& changeable_domain(Snapshot& snapshot, const std::string& name, const GpuSelection& gpus = {});

/// Positions in the domain, ascending, each once.
std::vector<size_t> select_gpus(const NvlinkDomain& domain, const GpuSelection& selection);
/// As people write them.
std::string gpu_words(const NvlinkDomain& domain, const std::vector<size_t>& positions);

}  // namespace muster::nvlink
