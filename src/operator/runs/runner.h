#pragma once

#include <atomic>
#include <thread>

#include "backends/kubernetes/kubernetes_backend.h"
#include "operator/runs/settings.h"

namespace muster::runs {

class Publisher;
struct ResourceStatus;

/// Carries one Certification or WorkloadRun from wherever its journal stands to its last status, on a thread
/// of its own. If it is stopped or fails, the run is left as it is, and another Runner can take it up.
class Runner {
 public:
  /// Refers to `nodes` and `settings`. It stops with `stop`, and calls `on_end` as the last thing it does.
  Runner(kube::Client client, const Doc& resource, kube::Informer& nodes, const RunSettings& settings,
         const std::stop_token& stop, std::function<void()> on_end);

  kubernetes::Interventions& interventions() { return interventions_; }
  /// Returns at once.
  void request_stop() { thread_.request_stop(); }
  bool has_returned() const { return returned_; }

 private:
  void carry_out(const std::stop_token& stop);
  void conclude(const kube::Client& client, const kubernetes::RunScope& site, const Run& run,
                Publisher& publisher, const std::stop_token& stop) const;
  /// The status with what the hand-off adds to it, or else with a warning.
  Doc hand_off(const kube::Client& client, const Run& run, const Verdict& verdict,
               const ResourceStatus& status, const std::stop_token& stop) const;
  void report_failure(const std::exception& error, const std::stop_token& stop) const;

  kube::Client client_;
  /// Its type, name and uid.
  Doc identity_;
  kube::Informer& nodes_;
  const RunSettings& settings_;
  kubernetes::Interventions interventions_;
  std::atomic<bool> returned_ = false;
  std::jthread thread_;
  std::stop_callback<std::function<void()>> with_operator_;
};

/// Why a resource asks for its run to halt, if it does.
std::optional<Halt> halt_asked_by(const Doc& resource);

}  // namespace muster::runs
