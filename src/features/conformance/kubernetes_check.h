#pragma once

#include "clients/kube/client.h"
#include "features/conformance/pace.h"
#include "features/conformance/record.h"
#include "model/cluster/target.h"

namespace muster::conformance {

struct KubernetesCheck {
  Timing pace;
  /// As find_scheduler takes it. Empty to detect it.
  std::string scheduler;
  /// Each of these may be empty, for the scheduler's usual one.
  std::string scheduler_name;
  std::string queue;
  std::string queue_label;
  bool subgroups = false;

  /// It must have `sleep`.
  std::string image;
  /// The namespace that holds the pull secrets, and perhaps a LocalQueue named `queue`.
  std::string home;
  Strings pull_secrets;
  Target target;
  /// As a pod has them. The taint nvidia.com/gpu is always tolerated.
  Doc tolerations;
  Labels namespace_labels;

  /// A label value. What an earlier check with the same owner has left behind is removed first.
  std::string owner;
  /// A command that removes the namespace whose name is added to it. It runs if this process is killed.
  Strings janitor;
};

/// Runs both phases in a namespace of their own, and removes it. `stop` cuts it short, or without one an
/// interrupt. It throws nothing: every obstacle is in the record.
CheckRecord check_kubernetes(const kube::Client& client, const KubernetesCheck& check,
                             const Progress& progress, std::stop_token stop = {});

}  // namespace muster::conformance
