#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/hostlist.h"
#include "features/nvlink/model/edits.h"
#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/lookup.h"
#include "features/nvlink/model/tenancy.h"

namespace muster::nvlink {
namespace {

using Verb = PartitionEdit::Verb;

const Partition* meant_partition(const NvlinkDomain& domain, const PartitionEdit& edit) {
  return edit.id != 0 ? find_partition(domain.partitions, edit.id)
                      : find_partition(domain.partitions, edit.name);
}

std::string no_such_partition(const PartitionEdit& edit) {
  return edit.id != 0 ? fmt::format("there is no partition {}", edit.id)
                      : fmt::format("there is no partition '{}'", printable(edit.name.substr(0, 260)));
}

/// Where a request names no GPU, its partition may still tell the domain.
std::string domain_by_partition(const Snapshot& snapshot, const PartitionEdit& edit) {
  Strings holders;
  for (const NvlinkDomain& domain : snapshot.domains) {
    if (meant_partition(domain, edit) != nullptr) holders.push_back(domain.name);
  }
  if (holders.empty()) throw Refusal(Code::kIdNotInUse, no_such_partition(edit));
  if (holders.size() > 1)
    throw InvalidInput("say which domain is meant; there is such a partition in " +
                       compress_hostlist(holders));
  return holders[0];
}

int existing_partition(const NvlinkDomain& domain, const PartitionEdit& edit) {
  const Partition* partition = meant_partition(domain, edit);
  if (partition == nullptr) throw Refusal(Code::kIdNotInUse, no_such_partition(edit));
  if (!edit.name.empty() && edit.name != partition->name) {
    throw InvalidInput("{} is not called '{}'", partition_words(domain.partitions, partition->id),
                       printable(edit.name.substr(0, 260)));
  }
  return partition->id;
}

void check_free(const DomainGpu& gpu, int target) {
  if (gpu.partition == kNoPartition) return;
  if (gpu.partition == target)
    throw Refusal(Code::kAlreadyMember, fmt::format("GPU {} is already in partition {}", gpu.name(), target));
  throw Refusal(Code::kGpuInUse,
                fmt::format("GPU {} is in partition {}; remove it there first", gpu.name(), gpu.partition));
}

void check_member(const NvlinkDomain& domain, const DomainGpu& gpu, int target) {
  if (gpu.partition == target) return;
  throw Refusal(Code::kNotMember, fmt::format("GPU {} is in {}, not in partition {}", gpu.name(),
                                              partition_words(domain.partitions, gpu.partition), target));
}

void check_edit(Verb verb, const PartitionEdit& edit) {
  if (verb == Verb::kCreate) return;
  if (edit.id == 0 && edit.name.empty()) throw InvalidInput("give the partition's id or name");
  if (verb == Verb::kDelete && !edit.gpus.empty())
    throw InvalidInput("a partition is deleted whole: give no GPUs");
  if (verb != Verb::kDelete && edit.gpus.empty()) throw InvalidInput("give at least one GPU");
}

}  // namespace

Effect edit_partition(Snapshot& snapshot, Verb verb, const PartitionEdit& edit) {
  check_edit(verb, edit);
  const bool by_partition =
      verb != Verb::kCreate && edit.domain.empty() && edit.gpus.members.empty() && edit.gpus.uids.empty();
  NvlinkDomain& domain = changeable_domain(
      snapshot, by_partition ? domain_by_partition(snapshot, edit) : edit.domain, edit.gpus);
  PartitionLayout layout = layout_of(domain);
  const int id = verb == Verb::kCreate ? add_partition(layout, domain, edit.name, edit.id)
                                       : existing_partition(domain, edit);
  const std::string partition = partition_words(layout.partitions, id);

  std::vector<size_t> positions = select_gpus(domain, edit.gpus);
  if (verb == Verb::kDelete) {
    std::erase_if(layout.partitions, [&](const Partition& other) { return other.id == id; });
    for (size_t i = 0; i < domain.gpus.size(); ++i) {
      if (domain.gpus[i].partition == id) positions.push_back(i);
    }
  }
  const bool joining = verb == Verb::kCreate || verb == Verb::kAdd;
  for (const size_t i : positions) {
    joining ? check_free(domain.gpus[i], id) : check_member(domain, domain.gpus[i], id);
    layout.partition_of[i] = joining ? id : kNoPartition;
  }
  set_layout(domain, std::move(layout));

  const std::string gpus = positions.empty() ? "no GPU" : gpu_words(domain, positions);
  const int clique = domain.clique_of(id);
  std::string description =
      verb == Verb::kCreate   ? fmt::format("created {} with {}, clique {}", partition, gpus, clique)
      : verb == Verb::kAdd    ? fmt::format("added {} to {}, clique {}", gpus, partition, clique)
      : verb == Verb::kRemove ? fmt::format("removed {} from {}", gpus, partition)
                              : fmt::format("deleted {}, which leaves {} in no partition", partition, gpus);
  if (std::ranges::any_of(positions, [&](size_t i) { return domain.gpus[i].reset_pending; }))
    description += "; cliques change when the GPUs are reset";
  return {{domain.name}, std::move(description), id};
}

Effect apply_tenancies(Snapshot& snapshot, const std::vector<Tenancy>& tenancies) {
  Effect effect;
  Strings reports;
  for (auto& [position, layout] : plan_tenancies(snapshot, tenancies)) {
    NvlinkDomain& domain = changeable_domain(snapshot, snapshot.domains[position].name);
    if (layout == layout_of(domain) && layout == domain.declared) continue;
    Strings steps;
    for (const Difference& difference : differences(domain, layout)) {
      if (difference.kind != Difference::Kind::kReset) steps.push_back(difference.words);
    }
    reports.push_back(fmt::format("{}: {}", domain.name, steps.empty() ? "as they were" : join(steps, ", ")));
    domain.declared = layout;
    set_layout(domain, std::move(layout));
    effect.domains.push_back(domain.name);
  }
  effect.description =
      reports.empty() ? "nothing to change" : "declared the partitions of " + join(reports, "; ");
  return effect;
}

}  // namespace muster::nvlink
