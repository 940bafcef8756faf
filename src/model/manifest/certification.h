#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/cluster/target.h"
#include "model/manifest/options.h"

namespace muster {

struct CategoryRequest {
  /// domain/variant
  std::string category;
  std::string origin;
  Options options;
  /// A workload that is not in the catalog, in the form of a catalog entry. Otherwise null.
  Doc definition;
  /// A WorkloadRun's own overrides, which go after the catalog's.
  Doc overrides;
};

/// What a new cluster is supposed to hold. A node that is missing or differs fails.
struct ExpectedInventory {
  /// Names, or host lists.
  Strings nodes;
  std::optional<int> node_count;
  std::string gpu_product;

  static void fields(auto& self, auto&& field) {
    field("nodes", self.nodes);
    field("nodeCount", self.node_count);
    field("gpuProduct", self.gpu_product);
  }
};

/// Which nodes to test, with what, and what counts as good. A WorkloadRun is read into one too.
struct Certification {
  std::string name = "certification";
  Target target;
  Options options;
  std::vector<CategoryRequest> categories;
  std::optional<Duration> deadline;
  std::optional<int> max_nodes;
  ExpectedInventory expected;
  /// With no target given: the nodes that have GPUs, if any has.
  bool prefers_gpu_nodes = false;
  /// Test just this many of the targeted nodes, whichever are ready, and leave the others alone.
  std::optional<int> any_nodes;
  /// The LogProfile manifests that came with it.
  std::vector<Doc> log_profiles;
  /// About the file itself.
  Strings warnings;
  /// About the parts of it that are left out where no containers run.
  Strings warnings_without_containers;
  /// As the file has it; null if there was none.
  Doc manifest;

  /// Sets an option for every category, over whatever the file says. Thresholds and variables are added
  /// to the file's. Throws InvalidInput naming `flag`.
  void override_option(const std::string& option, const Doc& value, const std::string& flag);
};

const Schema& certification_schema();
/// Throws InvalidInput naming `source` and the line.
Certification read_certification(const Doc& manifest, std::string_view source);

/// A category's options over the global ones. Each replaces the global one whole, except that `env` and
/// `workloadMetadata` merge.
Options effective_options(const Certification& certification, const CategoryRequest& request);

}  // namespace muster
