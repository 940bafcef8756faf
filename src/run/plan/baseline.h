#pragma once

#include <string>
#include <vector>

namespace muster {

/// What like nodes measured in an earlier run, which a cohort must match. By default it covers nothing.
struct Baseline {
  struct Reference {
    std::string metric;
    /// Sound GPUs differ with their place in a node, so each is held to its counterparts.
    std::string device;
    /// In each group.
    size_t nodes = 1;
    double value = 0;

    static void fields(auto& self, auto&& field) {
      field("metric", self.metric);
      field("device", self.device);
      field("nodes", self.nodes);
      field("value", self.value);
    }
  };

  std::string run;
  /// The share of the speed that may be lost.
  double tolerance = 0;
  std::vector<Reference> references;

  bool covers(const std::string& metric) const;
  /// For groups of that size, or nearly. Null if there were none.
  const Reference* find(const std::string& metric, const std::string& device, size_t nodes) const;
  bool holds(const Reference& reference, double value) const;
  /// "within 10% of run 20261225-040312"
  std::string describe(const std::string& metric) const;

  static void fields(auto& self, auto&& field) {
    field("run", self.run);
    field("tolerance", self.tolerance);
    field("references", self.references);
  }
};

}  // namespace muster
