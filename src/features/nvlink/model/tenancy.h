#pragma once

#include <map>
#include <string>
#include <vector>

#include "features/nvlink/model/domain.h"
#include "features/nvlink/model/requests.h"

// Tenants as code: partitions declared in a file, and how a domain differs from them.

namespace muster::nvlink {

/// One for each of the file's documents. Throws InvalidInput.
std::vector<Tenancy> read_tenancies(std::string_view text, std::string_view source);

/// The layout that each tenancy comes to, by the position of its domain. Throws Refusal or InvalidInput.
std::map<size_t, PartitionLayout> plan_tenancies(const Snapshot& snapshot,
                                                 const std::vector<Tenancy>& tenancies);

struct Difference {
  enum class Kind { kDelete, kCreate, kRename, kMove, kReset };

  Kind kind = Kind::kMove;
  /// Where the GPUs belong, or the partition itself.
  int partition = kNoPartition;
  Strings members;
  /// What would mend it, such as "move worker2:0-3 from no partition to partition 7 (tray2)".
  std::string words;
};
constexpr auto names_of(Difference::Kind /*unused*/) {
  return std::to_array<std::string_view>({"delete", "create", "rename", "move", "reset"});
}

/// Empty if the domain has just those partitions, and each GPU reports the clique of its own.
std::vector<Difference> differences(const NvlinkDomain& domain, const PartitionLayout& wanted);

}  // namespace muster::nvlink
