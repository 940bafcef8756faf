#pragma once

#include <string>
#include <string_view>

#include "backends/sim/sim_backend.h"
#include "model/manifest/manifest.h"
#include "run/engine/driver.h"
#include "run/engine/no_journal.h"
#include "run/plan/resolve.h"

namespace muster::test {

/// Runs one category on the simulator. `options` are the members of a YAML map.
inline Run simulate_inventory(const std::string& inventory, const std::string& category,
                              const std::string& options) {
  static const Catalog catalog = Catalog::load();
  const size_t slash = category.find('/');
  const Certification certification = read_manifest(
      "{apiVersion: muster.dev/v1alpha1, kind: Certification, metadata: {name: test}, spec: {categories: "
      "[{domain: " +
          category.substr(0, slash) + ", variant: " + category.substr(slash + 1) + ", options: {" + options +
          "}}]}}",
      "certification.yaml");
  const auto backend = make_sim_backend(inventory, "cluster.yaml");
  Run run{.cluster = backend->inventory()};
  for (WorkflowSpec& spec : resolve_workflows(certification, catalog, run.cluster, false))
    run.workflows.push_back({.spec = std::move(spec)});
  backend->open(nodes_of(run), run.cluster);
  NoJournal journal;
  return drive(std::move(run), *backend, journal, [](const Run&, const Changes&, Time) {});
}

/// `cluster` holds the members of a SimulatedCluster.
inline Run simulate(const std::string& cluster, const std::string& category,
                    const std::string& options = {}) {
  return simulate_inventory("{kind: SimulatedCluster, " + cluster + "}", category, options);
}

}  // namespace muster::test
