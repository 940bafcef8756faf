#pragma once

#include <cassert>
#include <set>

#include "backends/kubernetes/run_scope.h"

namespace muster::kubernetes {

/// The half of the Kubernetes backend that needs no server.
class DescribingBackend : public Backend {
 public:
  explicit DescribingBackend(
      RunScope scope, std::function<Cluster()> inventory = [] { return Cluster(); })
      : site_(std::move(scope)), inventory_(std::move(inventory)) {}

  Cluster inventory() override { return inventory_(); }
  bool runs_containers() const override { return true; }
  bool reattaches() const override { return true; }
  std::vector<Invocation> describe(const Launch& launch) const override;
  std::vector<Doc> objects_of(const Launch& launch) const override;
  void start(const Launch& /*launch*/) override { assert(false && "only the operator runs pods"); }
  void stop(const std::string& /*job*/) override {}
  std::vector<Event> wait(Time /*until*/) override { return {}; }

 protected:
  const RunScope& site() const { return site_; }

 private:
  RunScope site_;
  std::function<Cluster()> inventory_;
  mutable std::set<const Cohort*> shown_;
};

}  // namespace muster::kubernetes
