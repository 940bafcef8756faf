#pragma once

#include <string>
#include <vector>

#include "features/nvlink/model/domain.h"

namespace muster::nvlink {

/// A host as a scheduler needs to know it.
struct Host {
  std::string name;
  /// <domain UUID>.<clique>. Empty if it is in no domain or no partition, or if its GPUs disagree.
  std::string clique;
  /// Set if its GPUs disagree, such as "n1:0-1 in clique 7, n1:2-3 in clique 1".
  std::string disagreement;
  /// Set if it could not be read. The rest is then what was last known, which may be nothing.
  std::string unread;
  std::vector<DomainGpu> gpus;
  /// Its NVLink reaches no other host, as on an HGX board.
  bool alone = false;

  /// Such as "gpu2: 1 of 18 NVLinks is down (link 5)". Empty if no GPU is degraded or cut off.
  std::string faults() const;
  /// A GPU has been moved, and still reports the clique that it has left.
  bool awaits_reset() const;
};

/// In natural order.
std::vector<Host> hosts_of(const Snapshot& snapshot);

}  // namespace muster::nvlink
