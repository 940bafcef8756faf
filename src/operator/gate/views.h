#pragma once

#include <functional>
#include <map>
#include <vector>

#include "clients/kube/manager.h"
#include "features/placement/cluster_state.h"
#include "operator/gate/gang.h"

namespace muster::gate {

/// What the gate sees of the cluster.
class Views {
 public:
  explicit Views(kube::Manager& manager);

  /// The first is called when a gang's pod changes, and the second when room or topology may have.
  void subscribe(const std::function<void()>& member_changed, const std::function<void()>& room_changed);

  /// By their Gang's key, from the informer.
  std::map<kube::Key, std::vector<Doc>> members() const;
  /// From the API server. Throws ApiError.
  std::vector<Doc> members_now(const kube::Key& gang) const;
  /// The nodes, with every bound pod and the reservations of `gangs`.
  placement::ClusterState site(const std::vector<GangResource>& gangs) const;

 private:
  const kube::Client& client_;
  kube::Informer& members_;
  kube::Informer& occupants_;
  kube::Informer& nodes_;
  kube::Informer& topologies_;
  kube::Informer& ledger_;
};

}  // namespace muster::gate
