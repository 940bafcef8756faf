#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/text.h"
#include "model/findings/reason.h"

namespace muster {

/// How one of a preflight's checks came out.
struct PreflightCheck {
  /// A kind of group, or nodes, or links.
  std::string kind;
  std::string test;
  uint64_t bytes = 0;
  Strings groups;
  Strings nodes;
  Outcome result = Outcome::kCouldNotTest;
  int runs = 0;
  /// The best of its runs: bus bandwidth in GB/s, or for gemm the slowest GPU's TFLOP/s.
  std::optional<double> figure;
  /// Of one that went wrong: the bad run that looks best, and the groups that it is about.
  std::string bad_job;
  Strings groups_at_fault;

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("test", self.test);
    field("bytes", self.bytes);
    field("groups", self.groups);
    field("nodes", self.nodes);
    field("result", self.result);
    field("runs", self.runs);
    field("figure", self.figure);
  }
};

}  // namespace muster
