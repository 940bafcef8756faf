#pragma once

#include <map>
#include <optional>
#include <set>
#include <thread>

#include "clients/kube/client.h"
#include "features/conformance/answers.h"

namespace muster::test {

/// The schedulerName of the pods that it takes, and the namespace label that names their scenario.
inline constexpr const char* kPlayed = "played";

/// No CRD can join a built-in group, so native PodGroups are kept under this one.
inline constexpr const char* kPlayedNativeApi = "native.lab.muster.dev/v1alpha2";

struct Scenario {
  SchedulerAnswer answer;
  /// Called once for each gang that cannot fit, before the answer is written, so that the check is still
  /// there to see it.
  std::function<void(const kube::Client& client, const std::string& gang, const std::vector<Doc>& pods)>
      meddle;
  /// It binds only one member of the gang that fits.
  bool leaves_one = false;
  /// For coscheduling: what it writes over its answer.
  std::optional<SchedulerAnswer> afterwards;
};

/// Stands in for the schedulers that the lab does not have, and for their pods' kubelets. It takes up a gang
/// only if that is asked for as the real one needs. It runs a gang of two, and gives any other its scenario's
/// answer.
class PlayedScheduler {
 public:
  /// Installs their CRDs: those in the folder $MUSTER_REAL_CRDS if it has them, else ones that take anything.
  /// Throws if that is set, and has none of them.
  PlayedScheduler(kube::Client client, const std::vector<Scenario>& scenarios);
  ~PlayedScheduler();

  static void bind(const kube::Client& client, const Doc& pod);

 private:
  void install(const kube::Kind& kind);
  void play(const std::string& ns, const Scenario& scenario);
  void admit_jobs(const std::string& ns, const Scenario& scenario);
  void write_status(const kube::Kind& kind, const kube::Key& key, const Doc& status) const;

  kube::Client client_;
  std::map<std::string, Scenario> scenarios_;
  Strings definitions_;
  std::set<std::string> answered_;
  std::jthread thread_;
};

}  // namespace muster::test
