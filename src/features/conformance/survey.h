#pragma once

#include "features/conformance/kubernetes_check.h"
#include "features/conformance/schedulers/scheduler.h"

// What the check asks of a cluster before it creates anything. Each throws CouldNotTest.

namespace muster::conformance {

struct ServedScheduler {
  const SchedulerAdapter* adapter = nullptr;
  /// Unset if it has no kind of group.
  std::optional<kube::Kind> group;
};

/// The one that is named, or else the first whose API is served.
ServedScheduler choose_scheduler(const kube::Client& client, const std::string& name, Recorder& recorder);

/// The ClusterQueue that `queue` is or leads to, or the only one there is.
std::string choose_cluster_queue(const kube::Client& client, const std::string& version,
                                 const std::string& home, const std::string& queue);

/// Names every right that is missing to submit `gang` and to clear up after it. `home` holds its pull
/// secrets.
void require_permissions(const kube::Client& client, const ServedScheduler& scheduler, const TestGang& gang,
                         const std::string& home);

struct Vacancies {
  /// Those of the target that can take a member of `gang`. Never empty.
  std::vector<NodeRoom> nodes;
  /// The target leaves some of the cluster out.
  bool narrowed = false;
};

Vacancies find_vacancies(const kube::Client& client, const Target& target, const TestGang& gang);

}  // namespace muster::conformance
