#pragma once

#include <string>
#include <vector>

#include "features/nvlink/model/domain.h"

// A domain's partitions, and what follows from them.

namespace muster::nvlink {

PartitionLayout layout_of(const NvlinkDomain& domain);
/// Each GPU then reports its new clique, or waits for a reset.
void set_layout(NvlinkDomain& domain, PartitionLayout layout);

/// Null if there is none.
const Partition* find_partition(const std::vector<Partition>& partitions, int id);
const Partition* find_partition(const std::vector<Partition>& partitions, const std::string& name);
/// "partition 7 (tray2)" or "no partition".
std::string partition_words(const std::vector<Partition>& partitions, int id);

/// Throws InvalidInput unless a partition may have this name, which is optional, and this id, or 0.
void check_partition(const std::string& name, int id);
/// Adds a partition to `layout`, under the lowest id that neither it nor `domain` uses if `id` is 0, and
/// returns the id. Throws InvalidInput or Refusal.
int add_partition(PartitionLayout& layout, const NvlinkDomain& domain, const std::string& name, int id);

enum class PartitionHealth { kUnknown, kHealthy, kDegraded, kUnhealthy };
constexpr auto names_of(PartitionHealth /*unused*/) {
  return std::to_array<std::string_view>({"unknown", "healthy", "degraded", "unhealthy"});
}
/// That of its worst GPU.
PartitionHealth health_of(const NvlinkDomain& domain, int partition);

struct DomainCounts {
  int hosts = 0;
  int unhealthy_gpus = 0;
  int links_down = 0;
  int gpus_in_no_partition = 0;
  /// Those that are not in their declared partition, or do not report its clique. Unset if none is declared.
  std::optional<int> drifted_gpus;
};
DomainCounts counts_of(const NvlinkDomain& domain);

}  // namespace muster::nvlink
