#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "features/preflight/settings.h"
#include "run/engine/run.h"
#include "run/plan/preflight/checks.h"

namespace muster::preflight {

/// How one check came out.
struct CheckResult {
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

struct PreflightResult {
  PreflightSummary summary;
  std::vector<CheckResult> checks;
  bool simulated = false;

  static void fields(auto& self, auto&& field) {
    field("summary", self.summary);
    field("checks", self.checks);
    field("simulated", self.simulated);
  }
};

/// The verdict on a run of plan_preflight's workflow. `hosts` gives the real node of each of the run's nodes
/// that goes by another name.
PreflightResult result_of(const Run& run, const PreflightSettings& settings,
                          const std::map<std::string, std::string>& hosts = {});

/// An obstacle that lies with certain members.
class MembersMissing : public CouldNotTest {
 public:
  MembersMissing(const Strings& names, const std::string& cause);
  const std::vector<Untested>& members() const { return *members_; }

 private:
  std::shared_ptr<const std::vector<Untested>> members_;
};

/// The verdict where `error` kept the check from running: refused for InvalidInput, else could not test.
PreflightResult result_of(const std::exception& error, const PreflightSettings& settings);

Doc result_as_json(const PreflightResult& result);
std::string result_as_text(const PreflightResult& result, bool colour);

}  // namespace muster::preflight
