#pragma once

#include "clients/kube/manager.h"
#include "operator/preflight/gathering.h"
#include "operator/preflight/records.h"

namespace muster::preflight {

/// The pods that bear kMapLabel, through `trim_pod`.
kube::Informer& checked_pods(kube::Manager& manager);

/// The one writer of every gang's map. It publishes the file, tells the pods that wait for it, and keeps the
/// GroupMaps.
class MapController {
 public:
  MapController(kube::Manager& manager, ObjectCache& objects, AttemptRecords& records, GpuNames gpus);

 private:
  /// Only saves requests: all that matters is in the objects.
  struct Memory {
    std::string revision;
    Time written;
    /// Pods of the gang that the webhook missed.
    std::vector<Doc> unmarked;
    Time searched;
  };

  std::optional<Duration> reconcile(const kube::Key& gang);
  /// Adds the unmarked to `pods`, one of which is live.
  std::optional<Duration> keep_map(const kube::Key& gang, std::vector<Doc>& pods, const Doc& file);
  std::vector<Doc> unmarked_pods(const kube::Key& gang, const std::string& selector) const;
  void publish(const Doc& file, const std::vector<Doc>& pods, bool tell_pods);
  void tell_pod(const kube::Key& key) const;
  Memory& memory_of(const kube::Key& gang);
  /// How long changes to the gang are left to pile up.
  Duration settle_time(const kube::Key& gang);
  void note_pass(const kube::Key& gang, Duration took);

  kube::Manager& manager_;
  ObjectCache& objects_;
  AttemptRecords& records_;
  GpuNames gpus_;
  kube::Informer& pods_;
  kube::Informer& files_;
  kube::Informer& nodes_;
  kube::Controller& notices_;
  std::mutex mutex_;
  std::map<kube::Key, Memory> memories_;
  /// Only of gangs whose last pass was slow.
  std::map<kube::Key, Duration> settle_times_;
};

}  // namespace muster::preflight
