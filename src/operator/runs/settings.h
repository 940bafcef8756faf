#pragma once

#include <functional>

#include "features/nvlink/rpc/client.h"
#include "model/catalog/catalog.h"
#include "model/catalog/mirror.h"
#include "node/agent/rules.h"
#include "run/engine/verdict.h"

namespace muster::runs {

/// Keeps a run's resource, and its Workflows and Jobs, until their pods are gone.
inline constexpr const char* kFinalizer = "muster.dev/stop-work";
/// On a Certification or WorkloadRun: it halts, and keeps its results. The value says why, and may be empty.
inline constexpr const char* kStopAnnotation = "muster.dev/stop";
/// On a Job: the engine's name for it.
inline constexpr const char* kJobAnnotation = "muster.dev/job";

/// Tells others of a Certification's result, before the status that ends it is written. That status is in
/// `certification`, with `categoryStatuses` in the order of the run's workflows, and may be added to. It must
/// be idempotent, since it is called again if it throws or the operator crashes.
using HandOff = std::function<void(const Run& run, const Verdict& verdict, Doc& certification)>;

/// What the admin chose for all runs.
struct RunSettings {
  Catalog catalog;
  Mirror mirror{""};
  std::string probe_image;
  /// Namespaces that may have privileged pods; * is all.
  Strings privileged_namespaces;
  /// Where agents reach the operator. Empty for its first address that is not loopback.
  std::string agent_host;
  Duration agent_timeout = kAgentTimeout;
  /// The one partition controller that Certifications may name.
  std::optional<nvlink::ControllerEndpoint> fabric;
  /// Further runs wait.
  size_t most_runs = 32;
  /// May be empty.
  HandOff hand_off;
  /// How long it is tried before the verdict is given without it.
  Duration hand_off_patience = std::chrono::minutes(2);
};

}  // namespace muster::runs
