#pragma once

#include "clients/kube/manager.h"
#include "model/groups/group_map.h"
#include "operator/preflight/object_cache.h"
#include "operator/preflight/verdicts.h"

namespace muster::preflight {

/// A gang's GroupMaps: one for each attempt, with its verdict. One gang is handled by one thread at a time.
class AttemptRecords {
 public:
  AttemptRecords(kube::Manager& manager, ObjectCache& objects);

  /// Every GroupMap, without its members, kinds and annotations.
  kube::Informer& informer() { return maps_; }

  /// Creates the GroupMap of `map`, unless it exists.
  void open(const kube::Key& gang, const GroupMap& map, const Doc& owner);
  /// Writes what the checks of `pods` said to the status and as events, and deletes old GroupMaps that no pod
  /// names. `current` is the attempt that the pods' file has.
  void record(const kube::Key& gang, const std::vector<Doc>& pods, const std::string& current);

 private:
  void record_verdict(const kube::Key& gang, const std::string& attempt, const AttemptVerdict& verdict,
                      const std::vector<Doc>& pods);
  void announce(const Doc& group_map);

  kube::Manager& manager_;
  ObjectCache& objects_;
  kube::Kind kind_;
  kube::Informer& maps_;
};

/// "namespace/value" of an object's kMapLabel, and the same as a key. Empty for a value that is no name.
std::string gang_index(const Doc& object);
std::vector<kube::Key> gang_keys(const Doc& object);

}  // namespace muster::preflight
