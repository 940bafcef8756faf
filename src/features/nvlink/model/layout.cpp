#include "features/nvlink/model/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <set>

#include "base/error.h"
#include "features/nvlink/model/requests.h"

namespace muster::nvlink {
namespace {

int free_id(const PartitionLayout& layout, const NvlinkDomain& domain) {
  std::set<int> used = {domain.default_clique};
  for (const Partition& partition : layout.partitions) used.insert(partition.id);
  for (const Partition& partition : domain.partitions) used.insert(partition.id);
  // A GPU that has not been reset would seem to be in the new partition.
  for (const DomainGpu& gpu : domain.gpus) used.insert(gpu.clique);
  for (int id = 1; id <= kMaxPartitionId; ++id) {
    if (!used.contains(id)) return id;
  }
  throw Refusal(Code::kExhausted, "no partition id is free");
}

}  // namespace

PartitionLayout layout_of(const NvlinkDomain& domain) {
  PartitionLayout layout{.partitions = domain.partitions};
  for (const DomainGpu& gpu : domain.gpus) layout.partition_of.push_back(gpu.partition);
  return layout;
}

void set_layout(NvlinkDomain& domain, PartitionLayout layout) {
  assert(layout.partition_of.size() == domain.gpus.size());
  domain.partitions = std::move(layout.partitions);
  for (size_t i = 0; i < domain.gpus.size(); ++i) {
    DomainGpu& gpu = domain.gpus[i];
    gpu.partition = layout.partition_of[i];
    if (!domain.clique_needs_reset) gpu.clique = domain.clique_of(gpu.partition);
    gpu.reset_pending = gpu.clique != domain.clique_of(gpu.partition);
  }
}

const Partition* find_partition(const std::vector<Partition>& partitions, int id) {
  const auto found = std::ranges::find(partitions, id, &Partition::id);
  return found == partitions.end() ? nullptr : &*found;
}

const Partition* find_partition(const std::vector<Partition>& partitions, const std::string& name) {
  const auto found = std::ranges::find(partitions, name, &Partition::name);
  return name.empty() || found == partitions.end() ? nullptr : &*found;
}

std::string partition_words(const std::vector<Partition>& partitions, int id) {
  if (id == kNoPartition) return "no partition";
  const Partition* partition = find_partition(partitions, id);
  return partition == nullptr || partition->name.empty()
             ? fmt::format("partition {}", id)
             : fmt::format("partition {} ({})", id, partition->name);
}

void check_partition(const std::string& name, int id) {
  const bool plain = std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
  if (!plain || name.size() > 255 || trim(name) != name || parse_double(name)) {
    throw InvalidInput(
        "'{}' is not a partition name: use up to 255 ASCII characters that are not a number, with no blank "
        "at either end",
        printable(name.substr(0, 260)));
  }
  if (name == kDefaultName) {
    if (id == 0 || id == kDefaultPartition) return;
    throw InvalidInput("the name {} is kept for partition {}", kDefaultName, kDefaultPartition);
  }
  if (id < 0 || id > kMaxPartitionId) throw InvalidInput("partition ids run from 1 to {}", kMaxPartitionId);
}

int add_partition(PartitionLayout& layout, const NvlinkDomain& domain, const std::string& name, int id) {
  check_partition(name, id);
  if (const Partition* namesake = find_partition(layout.partitions, name))
    throw Refusal(Code::kNameInUse, fmt::format("the name '{}' is that of partition {}", name, namesake->id));
  if (name == kDefaultName) {
    id = kDefaultPartition;
  } else if (id == 0) {
    id = free_id(layout, domain);
  } else if (id == domain.default_clique) {
    throw Refusal(Code::kIdInUse,
                  fmt::format("{} is the clique of the default partition; take another id", id));
  }
  if (find_partition(layout.partitions, id) != nullptr)
    throw Refusal(Code::kIdInUse, partition_words(layout.partitions, id) + " exists");
  layout.partitions.insert(std::ranges::upper_bound(layout.partitions, id, {}, &Partition::id), {id, name});
  return id;
}

PartitionHealth health_of(const NvlinkDomain& domain, int partition) {
  const auto any = [&](Health health) {
    return std::ranges::any_of(domain.gpus, [&](const DomainGpu& gpu) {
      return gpu.partition == partition && gpu.health == health;
    });
  };
  if (any(Health::kNoNvlink)) return PartitionHealth::kUnhealthy;
  if (any(Health::kDegraded)) return PartitionHealth::kDegraded;
  return any(Health::kUnknown) ? PartitionHealth::kUnknown : PartitionHealth::kHealthy;
}

DomainCounts counts_of(const NvlinkDomain& domain) {
  DomainCounts counts;
  if (domain.declared) counts.drifted_gpus = 0;
  for (size_t i = 0; i < domain.gpus.size(); ++i) {
    const DomainGpu& gpu = domain.gpus[i];
    counts.hosts = std::max(counts.hosts, gpu.slot);
    counts.links_down += static_cast<int>(gpu.down_links.size());
    if (gpu.is_faulty()) ++counts.unhealthy_gpus;
    if (gpu.partition == kNoPartition && !domain.uuid.empty()) ++counts.gpus_in_no_partition;
    if (domain.declared && (gpu.partition != domain.declared->partition_of[i] || gpu.reset_pending))
      ++*counts.drifted_gpus;
  }
  return counts;
}

}  // namespace muster::nvlink
