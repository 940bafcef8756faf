#pragma once

#include "clients/kube/manager.h"
#include "operator/handoff/ledger.h"
#include "operator/handoff/settings.h"
#include "run/engine/verdict.h"

namespace muster::handoff {

/// Enters results in the ledger, under the cap. The enforcer then labels, taints and sends HealthEvents. It
/// keeps nothing itself, so there may be several, and it is for any thread. Its calls are idempotent, and
/// throw ApiError, after which they are to be made again.
class Exporter {
 public:
  /// Before the manager runs.
  Exporter(kube::Manager& manager, HandoffSettings settings);

  /// For a Certification that has ended, before its last status is written. Releases the nodes that it
  /// acquits, holds those that it convicts, writes their ConfigMaps, and adds the references to
  /// `status.categoryStatuses` and a warning if the cap held any back.
  void operator()(const Run& run, const Verdict& verdict, Doc& certification) const;

 private:
  /// Ends the convictions that `clears`, then admits `charges` in order. Gives the ledger as stored.
  Holds enter(const Holds& charges, const std::function<bool(const Conviction&)>& clears) const;
  const std::string& own_namespace() const { return manager_.client().config().ns; }

  kube::Manager& manager_;
  HandoffSettings settings_;
  kube::Informer& nodes_;
};

}  // namespace muster::handoff
