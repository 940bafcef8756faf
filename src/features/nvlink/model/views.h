#pragma once

#include <string>
#include <vector>

#include "features/nvlink/model/domain.h"
#include "features/nvlink/model/requests.h"
#include "formats/doc/doc.h"

// What `muster fabric` shows of a partition controller.

namespace muster::nvlink {

struct View {
  Doc json;
  std::string text;
};

View view_domains(const Snapshot& snapshot);
View view_partitions(const Snapshot& snapshot);
/// Of those members, or all. Throws Refusal for one that is not there, and InvalidInput.
View view_gpus(const Snapshot& snapshot, const Strings& members);
/// The text sums the links up by switch, and lists those that are down; the JSON has each.
View view_links(const Snapshot& snapshot);
View view_changes(const std::vector<Change>& changes);

}  // namespace muster::nvlink
