#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "formats/cel/program.h"
#include "run/plan/job.h"

namespace muster {

/// Kubernetes leaves out empty and false fields, which expressions expect to be able to read.
Doc with_empty_fields(const Doc& object);

/// The nodes' latest objects, and what the current workflow's health expression says of them.
class NodeHealth {
 public:
  void observe(const std::string& node, const Doc& object);
  /// An empty expression finds every node healthy.
  void set_expression(const std::string& expression);

  /// A reason to stop the job on `nodes`, naming the unhealthy ones. An expression that cannot be evaluated
  /// blames nobody, and stops the job as one that could not test.
  std::optional<Stop> check(const Strings& nodes);

 private:
  struct Observed {
    /// As text, which takes a tenth of a Doc's memory.
    std::string json;
    bool found_healthy = false;
  };

  std::optional<cel::Program> program_;
  std::unordered_map<std::string, Observed> objects_;
};

}  // namespace muster
