#pragma once

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "features/nvlink/model/description.h"
#include "features/nvlink/model/edits.h"
#include "features/nvlink/model/members.h"

namespace muster::nvlink {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Verb = PartitionEdit::Verb;

inline Snapshot snapshot_of(const std::vector<DomainDescription>& descriptions) {
  Snapshot snapshot;
  for (const DomainDescription& description : descriptions) snapshot.domains.push_back(description.domain);
  return snapshot;
}

inline Snapshot racks(const std::string& model, const std::string& hosts) {
  return snapshot_of(describe_racks(model, expand_hostlist(hosts)));
}

/// Makes the change as a controller does, and gives its description, or the refusal with its code.
inline std::string attempt(Snapshot& snapshot, const std::function<Effect(Snapshot&)>& change) {
  try {
    Snapshot next = snapshot;
    const Effect effect = change(next);
    snapshot = next;
    return effect.description;
  } catch (const Refusal& refusal) {
    return std::string(name_of(refusal.code())) + ": " + refusal.what();
  } catch (const InvalidInput& error) {
    return std::string("invalid: ") + error.what();
  }
}

inline std::string edit(Snapshot& snapshot, Verb verb, const std::string& name, const Strings& members = {},
                        int id = 0) {
  return attempt(snapshot, [&](Snapshot& next) {
    return edit_partition(next, verb, {.id = id, .name = name, .gpus = {.members = members}});
  });
}

/// The GPUs that report a clique.
inline std::string in_clique(const NvlinkDomain& domain, int clique) {
  return join(members_where(domain.gpus, [&](const DomainGpu& gpu) { return gpu.clique == clique; }), " ");
}

}  // namespace muster::nvlink
