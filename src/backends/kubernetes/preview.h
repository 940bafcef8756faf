#pragma once

#include <set>

#include "backends/kubernetes/run_scope.h"

namespace muster::kubernetes {

/// The half of the Kubernetes backend that needs no server.
class DescribingBackend : public Backend {
 public:
  explicit DescribingBackend(RunScope site) : site_(std::move(site)) {}

  bool runs_containers() const override { return true; }
  bool reattaches() const override { return true; }
  std::vector<Invocation> describe(const Launch& launch) const override;
  std::vector<Doc> objects_of(const Launch& launch) const override;

 private:
  RunScope site_;
  mutable std::set<const Cohort*> shown_;
};

}  // namespace muster::kubernetes
