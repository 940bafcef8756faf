#include "features/nvlink/model/tenancy.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "features/nvlink/model/description.h"
#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/lookup.h"
#include "features/nvlink/model/members.h"
#include "formats/doc/parse.h"
#include "formats/doc/schema.h"

namespace muster::nvlink {
namespace {

void check_tenants(const Doc& tenants) {
  std::set<std::string> names;
  std::set<int64_t> ids;
  for (const Doc& tenant : tenants.items()) {
    if (!names.insert(tenant["name"].text()).second)
      throw InvalidInput("two partitions are called '{}'", tenant["name"].text());
    if (tenant["id"].is_int() && !ids.insert(tenant["id"].integer()).second)
      throw InvalidInput("two partitions have the id {}", tenant["id"].integer());
  }
}

const Schema& tenancy_schema() {
  static const Schema tenant = Schema::record(
      {required_field("name", Schema::string()),
       {"id", Schema::integer(1, kDefaultPartition)},
       {"members", Schema::any().with([](const Doc& members) { parse_members(one_or_many(members)); })}},
      [](const Doc& entry) {
        if (entry["name"].text().empty()) throw InvalidInput("the name is empty");
        check_partition(entry["name"].text(), static_cast<int>(entry["id"].integer()));
      });
  static const Schema schema = Schema::record({
      {"apiVersion", Schema::string()},
      {"kind", Schema::one_of({"FabricPartitions"})},
      {"domain", Schema::string()},
      {"unlisted", Schema::one_of({kDefaultName, "none"})},
      required_field("partitions", Schema::list(tenant).with(check_tenants)),
  });
  return schema;
}

/// Given ids go first, then those that partitions of the same name have now, so that neither is picked as a
/// free one.
std::vector<int> add_tenants(PartitionLayout& layout, const NvlinkDomain& domain,
                             const std::vector<Tenant>& tenants) {
  std::vector<int> ids(tenants.size());
  for (const int pass : {0, 1, 2}) {
    for (size_t i = 0; i < tenants.size(); ++i) {
      if (ids[i] != 0) continue;
      const Partition* present = find_partition(domain.partitions, tenants[i].name);
      const bool keeps_id =
          pass == 1 && present != nullptr && find_partition(layout.partitions, present->id) == nullptr;
      const int id = keeps_id ? present->id : tenants[i].id;
      if (id == 0 && pass < 2) continue;
      if (id == 0 && domain.is_observed() && tenants[i].name != kDefaultName)
        throw InvalidInput("real GPUs do not tell their partition's name: give '{}' its id",
                           printable(tenants[i].name));
      ids[i] = add_partition(layout, domain, tenants[i].name, id);
    }
  }
  return ids;
}

PartitionLayout plan_layout(const NvlinkDomain& domain, const Tenancy& tenancy) {
  PartitionLayout layout{.partition_of = std::vector<int>(domain.gpus.size(), kNoPartition)};
  const std::vector<int> ids = add_tenants(layout, domain, tenancy.tenants);
  for (size_t i = 0; i < ids.size(); ++i) {
    for (const size_t gpu : select_gpus(domain, {.members = tenancy.tenants[i].members})) {
      if (const int other = layout.partition_of[gpu]; other != kNoPartition) {
        throw InvalidInput("GPU {} is listed in both {} and {}", domain.gpus[gpu].name(),
                           partition_words(layout.partitions, other),
                           partition_words(layout.partitions, ids[i]));
      }
      layout.partition_of[gpu] = ids[i];
    }
  }
  if (tenancy.isolate_unlisted) return layout;
  if (find_partition(layout.partitions, kDefaultPartition) == nullptr)
    add_partition(layout, domain, kDefaultName, kDefaultPartition);
  std::ranges::replace(layout.partition_of, kNoPartition, kDefaultPartition);
  return layout;
}

void compare_partitions(const NvlinkDomain& domain, const PartitionLayout& wanted,
                        std::vector<Difference>& found) {
  using enum Difference::Kind;
  for (const Partition& present : domain.partitions) {
    if (find_partition(wanted.partitions, present.id) == nullptr)
      found.push_back({kDelete, present.id, {}, "delete " + partition_words(domain.partitions, present.id)});
  }
  for (const Partition& partition : wanted.partitions) {
    const Partition* present = find_partition(domain.partitions, partition.id);
    if (present == nullptr) {
      found.push_back(
          {kCreate, partition.id, {}, "create " + partition_words(wanted.partitions, partition.id)});
    } else if (present->name != partition.name) {
      found.push_back(
          {kRename,
           partition.id,
           {},
           fmt::format("rename {} to {}", partition_words(domain.partitions, partition.id), partition.name)});
    }
  }
}

}  // namespace

std::vector<Tenancy> read_tenancies(std::string_view text, std::string_view source) {
  std::vector<Tenancy> tenancies;
  for (const Doc& doc : parse_documents(text, source)) {
    validate(doc, tenancy_schema(), source);
    Tenancy tenancy{.domain = doc["domain"].text(), .isolate_unlisted = doc["unlisted"].text() == "none"};
    for (const Doc& tenant : doc["partitions"].items()) {
      tenancy.tenants.push_back(
          {tenant["name"].text(), static_cast<int>(tenant["id"].integer()), one_or_many(tenant["members"])});
    }
    tenancies.push_back(std::move(tenancy));
  }
  if (tenancies.empty()) throw InvalidInput("{} declares no partitions", source);
  return tenancies;
}

std::map<size_t, PartitionLayout> plan_tenancies(const Snapshot& snapshot,
                                                 const std::vector<Tenancy>& tenancies) {
  if (tenancies.empty()) throw InvalidInput("no partitions are declared");
  std::map<size_t, PartitionLayout> layouts;
  for (const Tenancy& tenancy : tenancies) {
    GpuSelection all;
    for (const Tenant& tenant : tenancy.tenants)
      all.members.insert(all.members.end(), tenant.members.begin(), tenant.members.end());
    const size_t position = find_domain(snapshot, tenancy.domain, all);
    const NvlinkDomain& domain = snapshot.domains[position];
    if (!layouts.emplace(position, plan_layout(domain, tenancy)).second)
      throw InvalidInput("domain {} is declared twice", domain.name);
  }
  return layouts;
}

std::vector<Difference> differences(const NvlinkDomain& domain, const PartitionLayout& wanted) {
  std::vector<Difference> found;
  // Real GPUs show only the partitions that hold some of them, and no names.
  if (!domain.is_observed()) compare_partitions(domain, wanted, found);
  const auto target_of = [&](const DomainGpu& gpu) {
    return wanted.partition_of.at(&gpu - domain.gpus.data());
  };
  std::set<std::pair<int, int>> moves;
  std::set<std::pair<int, int>> resets;
  for (const DomainGpu& gpu : domain.gpus) {
    if (gpu.partition != target_of(gpu)) {
      moves.emplace(gpu.partition, target_of(gpu));
    } else if (gpu.clique != domain.clique_of(gpu.partition)) {
      resets.emplace(gpu.clique, gpu.partition);
    }
  }
  for (const std::pair<int, int>& move : moves) {
    const Strings members = members_where(
        domain.gpus, [&](const DomainGpu& gpu) { return std::pair(gpu.partition, target_of(gpu)) == move; });
    found.push_back({Difference::Kind::kMove, move.second, members,
                     fmt::format("move {} from {} to {}", abridge(members),
                                 partition_words(domain.partitions, move.first),
                                 partition_words(wanted.partitions, move.second))});
  }
  for (const std::pair<int, int>& reset : resets) {
    const Strings members = members_where(domain.gpus, [&](const DomainGpu& gpu) {
      return gpu.partition == target_of(gpu) && std::pair(gpu.clique, gpu.partition) == reset;
    });
    found.push_back({Difference::Kind::kReset, reset.second, members,
                     fmt::format("reset {}, whose clique is {} and not {}", abridge(members), reset.first,
                                 domain.clique_of(reset.second))});
  }
  return found;
}

}  // namespace muster::nvlink
