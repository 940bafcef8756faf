#pragma once

#include <string>
#include <vector>

#include "features/nvlink/model/domain.h"
#include "features/nvlink/model/requests.h"

// Every change to modelled domains. Each throws Refusal, or InvalidInput for a malformed request, and may
// have changed the snapshot by then: the caller works on a copy.

namespace muster::nvlink {

struct Effect {
  /// Those that are now different. Empty if there was nothing to do.
  Strings domains;
  std::string description;
  int partition = 0;
};

Effect edit_partition(Snapshot& snapshot, PartitionEdit::Verb verb, const PartitionEdit& edit);
Effect apply_tenancies(Snapshot& snapshot, const std::vector<Tenancy>& tenancies);
Effect set_links(Snapshot& snapshot, const LinkEdit& edit);
/// Without members, the GPUs that wait for it.
Effect reset_gpus(Snapshot& snapshot, const std::string& domain_name, const Strings& members);
/// Counters are not stored or logged, so the effect names no domain.
Effect add_traffic(Snapshot& snapshot, const std::vector<HostTraffic>& traffic);

}  // namespace muster::nvlink
