#include "features/nvlink/control/stored_domain.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/wiring.h"

namespace muster::nvlink {
namespace {

void check_nothing_lost(const StoredDomain& stored, const StoredGpu& gpu, Missing missing) {
  if (missing == Missing::kForget || (gpu.partition == kDefaultPartition && gpu.down_links.empty())) return;
  throw InvalidInput(
      "GPU {}:{} of domain {} is in {}{}, and is no longer described so; describe it as before, or give "
      "--forget-missing",
      gpu.host, gpu.index, stored.name, partition_words(stored.partitions, gpu.partition),
      gpu.down_links.empty() ? "" : " with links down");
}

void restore_domain(DomainDescription& description, const StoredDomain& stored, Missing missing) {
  NvlinkDomain& domain = description.domain;
  if (!description.uuid_given) domain.uuid = stored.uuid;
  if (domain.default_clique != kDefaultPartition &&
      find_partition(stored.partitions, domain.default_clique) != nullptr) {
    throw InvalidInput("domain {}: the default clique cannot be {} while {} exists", domain.name,
                       domain.default_clique, partition_words(stored.partitions, domain.default_clique));
  }
  const auto new_layout = [&](const std::vector<Partition>& partitions) {
    const bool has_default = find_partition(partitions, kDefaultPartition) != nullptr;
    return PartitionLayout{
        partitions, std::vector<int>(domain.gpus.size(), has_default ? kDefaultPartition : kNoPartition)};
  };
  PartitionLayout layout = new_layout(stored.partitions);
  if (stored.declared_partitions) domain.declared = new_layout(*stored.declared_partitions);
  for (size_t i = 0; i < domain.gpus.size(); ++i)
    domain.gpus[i].clique = domain.clique_of(layout.partition_of[i]);

  for (const StoredGpu& kept : stored.gpus) {
    const auto gpu = std::ranges::find(domain.gpus, gpu_uid(kept.host, kept.index), &DomainGpu::uid);
    if (gpu == domain.gpus.end()) {
      check_nothing_lost(stored, kept, missing);
      continue;
    }
    const auto position = static_cast<size_t>(gpu - domain.gpus.begin());
    layout.partition_of[position] = kept.partition;
    if (domain.declared) domain.declared->partition_of[position] = kept.declared_partition;
    gpu->clique = kept.clique;
    for (const int link : kept.down_links) {
      if (link >= 0 && link < gpu->links) {
        set_link(*gpu, link, false);
      } else {
        check_nothing_lost(stored, kept, missing);
      }
    }
  }
  set_layout(domain, std::move(layout));
}

}  // namespace

StoredDomain stored_form(const NvlinkDomain& domain) {
  StoredDomain stored{.name = domain.name, .uuid = domain.uuid, .partitions = domain.partitions};
  if (domain.declared) stored.declared_partitions = domain.declared->partitions;
  for (size_t i = 0; i < domain.gpus.size(); ++i) {
    const DomainGpu& gpu = domain.gpus[i];
    stored.gpus.push_back({gpu.host, gpu.index, gpu.partition, gpu.clique,
                           domain.declared ? domain.declared->partition_of[i] : kNoPartition,
                           gpu.down_links});
  }
  return stored;
}

Restored restore_domains(std::vector<DomainDescription> descriptions, const std::vector<StoredDomain>& stored,
                         Missing missing) {
  // No host is named like a UUID that is in use.
  std::map<std::string, size_t> owners;
  for (size_t i = 0; i < descriptions.size(); ++i) {
    owners[descriptions[i].domain.uuid] = i;
    for (const DomainGpu& gpu : descriptions[i].domain.gpus) owners[gpu.host] = i;
  }
  Restored restored;
  std::set<size_t> taken;
  for (const StoredDomain& old : stored) {
    auto heir = owners.find(old.uuid);
    for (auto gpu = old.gpus.begin(); heir == owners.end() && gpu != old.gpus.end(); ++gpu)
      heir = owners.find(gpu->host);
    if (heir == owners.end()) {
      restored.set_aside.push_back(old.name);
      continue;
    }
    restored.superseded.push_back(old.uuid);
    if (taken.insert(heir->second).second) {
      restore_domain(descriptions[heir->second], old, missing);
    } else {
      for (const StoredGpu& gpu : old.gpus) check_nothing_lost(old, gpu, missing);
    }
  }
  for (DomainDescription& description : descriptions)
    restored.domains.push_back(std::move(description.domain));
  return restored;
}

}  // namespace muster::nvlink
