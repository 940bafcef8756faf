#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/nvlink/model/description.h"

// What is kept of a modelled domain. Its build comes from the description at each start.

namespace muster::nvlink {

struct StoredGpu {
  std::string host;
  int index = 0;
  int partition = kNoPartition;
  int clique = 0;
  int declared_partition = kNoPartition;
  std::vector<int> down_links;

  static void fields(auto& self, auto&& field) {
    field("host", self.host);
    field("index", self.index);
    field("partition", self.partition);
    field("clique", self.clique);
    field("declaredPartition", self.declared_partition);
    field("downLinks", self.down_links);
  }
};

struct StoredDomain {
  std::string name;
  std::string uuid;
  std::vector<Partition> partitions;
  std::optional<std::vector<Partition>> declared_partitions;
  std::vector<StoredGpu> gpus;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("uuid", self.uuid);
    field("partitions", self.partitions);
    field("declaredPartitions", self.declared_partitions);
    field("gpus", self.gpus);
  }
};

StoredDomain stored_form(const NvlinkDomain& domain);

/// What to do where a stored GPU that has been changed, or a link that is down, is no longer described.
enum class Missing { kRefuse, kForget };

struct Restored {
  std::vector<NvlinkDomain> domains;
  /// The UUIDs of the stored domains that these succeed. The others have nothing to do with them.
  Strings superseded;
  /// The names of the stored domains of which no host is described. They stay stored.
  Strings set_aside;
};

/// A stored domain belongs to the described one that has its hosts or its UUID, whatever that is called now.
/// A new GPU joins the default partition, if there is one. Throws InvalidInput.
Restored restore_domains(std::vector<DomainDescription> descriptions, const std::vector<StoredDomain>& stored,
                         Missing missing);

}  // namespace muster::nvlink
