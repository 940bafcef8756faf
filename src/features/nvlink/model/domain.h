#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"

// NVLink domains, as the partition controller holds them and as its clients see them.

namespace muster::nvlink {

constexpr int kNoPartition = 0;
constexpr int kMaxPartitionId = 32765;
constexpr int kDefaultPartition = 32766;
inline constexpr const char* kDefaultName = "default";
/// The model of a domain of real GPUs, which are only read.
inline constexpr const char* kObserved = "observed";

enum class Health { kUnknown, kHealthy, kDegraded, kNoNvlink };
constexpr auto names_of(Health /*unused*/) {
  return std::to_array<std::string_view>({"unknown", "healthy", "degraded", "no-nvlink"});
}

struct DomainGpu {
  uint64_t uid = 0;
  std::string uuid;
  std::string host;
  /// The host's place in the domain, from 1.
  int slot = 0;
  /// As nvidia-smi numbers it.
  int index = 0;
  int partition = kNoPartition;
  /// What the GPU reports: 0 in no partition, and its old clique while a reset is pending.
  int clique = 0;
  bool reset_pending = false;
  /// Unset where they cannot be read.
  std::optional<int> links;
  /// Ascending.
  std::vector<int> down_links;
  Health health = Health::kUnknown;
  /// Why it is not healthy.
  std::string problem;

  /// Counters, for the metrics. They are not sent to clients.
  std::optional<uint64_t> sent_bytes;
  std::optional<uint64_t> received_bytes;
  std::optional<double> busy_seconds;

  /// Such as worker2:0.
  std::string name() const { return host + ":" + std::to_string(index); }
  int active_links() const { return links.value_or(0) - static_cast<int>(down_links.size()); }
  bool is_faulty() const { return health == Health::kDegraded || health == Health::kNoNvlink; }
};

struct Partition {
  int id = 0;
  std::string name;

  bool operator==(const Partition&) const = default;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("name", self.name);
  }
};

/// The partitions of a domain, and where its GPUs are.
struct PartitionLayout {
  std::vector<Partition> partitions;
  /// For each of the domain's GPUs.
  std::vector<int> partition_of;

  bool operator==(const PartitionLayout&) const = default;
};

struct NvlinkDomain {
  std::string name;
  /// Empty for the one "domain" that holds the observed hosts whose NVLink reaches no other host.
  std::string uuid;
  /// nvl8, nvl72, custom or kObserved.
  std::string model;
  /// Switch chips, and the links from each GPU to each of them. Both are 0 in an observed domain.
  int switches = 0;
  int links_per_switch = 0;
  int default_clique = 1;
  bool clique_needs_reset = false;

  /// By slot and index. Each names its partition, so none can be in two.
  std::vector<DomainGpu> gpus;
  /// By id.
  std::vector<Partition> partitions;
  /// What was last applied, against which drift is measured.
  std::optional<PartitionLayout> declared;
  /// What has passed through each switch chip, for the metrics.
  std::vector<uint64_t> switch_bytes;

  bool is_observed() const { return model == kObserved; }
  /// The clique that a partition's GPUs report.
  int clique_of(int partition) const { return partition == kDefaultPartition ? default_clique : partition; }
};

/// An observed host that has never been read.
struct LoneHost {
  std::string name;
  std::string problem;

  bool operator==(const LoneHost&) const = default;
};

/// All that a controller knew at one moment.
struct Snapshot {
  uint64_t revision = 0;
  std::vector<NvlinkDomain> domains;
  std::vector<LoneHost> lone_hosts;
};

}  // namespace muster::nvlink
