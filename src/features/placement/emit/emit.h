#pragma once

#include <array>
#include <string>
#include <vector>

#include "features/placement/workload.h"

namespace muster::placement {

enum class EmitTarget { kGrove, kKai, kVolcano, kKueue };
constexpr auto names_of(EmitTarget /*unused*/) {
  return std::to_array<std::string_view>({"grove", "kai", "volcano", "kueue"});
}

/// What one pod must carry to belong to its emitted group.
struct GroupMetadata {
  Labels labels;
  Labels annotations;

  bool operator==(const GroupMetadata&) const = default;
};

/// A workload's constraints in another scheduler's terms.
struct Emission {
  std::vector<Doc> objects;
  /// By pod.
  std::vector<GroupMetadata> members;
  /// By constraint: why the scheduler cannot be told of it. Empty if it is told.
  Strings not_propagated;
  Strings warnings;
};

/// `manifest` is the workload's own object, and null for bare pods, which are then among `pods`. The workload
/// comes last among the objects, joined to its groups. `queue` may be empty. Throws InvalidInput.
Emission emit(const GangSpec& workload, const Doc* manifest, EmitTarget scheduler, const std::string& queue,
              const std::vector<Doc>& pods = {});

}  // namespace muster::placement
