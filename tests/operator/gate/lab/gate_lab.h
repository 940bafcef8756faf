#pragma once

#include <map>

#include "support/kube/lab.h"

namespace muster::test {

/// Pods named NAME-0, NAME-1, ... that sleep, created behind the gate.
struct GangOfPods {
  std::string name;
  int size = 2;
  /// Without the prefix muster.dev/.
  std::map<std::string, std::string> annotations;
  int gpus = 0;
  /// If set, each takes this host port, and so a node to itself.
  int port = 0;
  std::string scheduler = "default-scheduler";

  Doc pod(int index) const;
};

class GateLabTest : public KubeLabTest {
 protected:
  void SetUp() override;

  void create(const GangOfPods& gang);
  void create(Doc pod);
  /// The Gang, once its condition Placed has that reason.
  Doc await_reason(const std::string& gang, const std::string& reason) const;
  /// Of each pod of the gang, sorted: its node, "gated", or "released" if it has neither.
  Strings whereabouts(const std::string& gang) const;
  void delete_pods(const std::string& gang);
  /// The message of a Gang's event, once there is one.
  std::string await_event(const std::string& gang, const std::string& reason);

  const kube::Kind gangs = crd::kind_of("Gang");
};

}  // namespace muster::test
