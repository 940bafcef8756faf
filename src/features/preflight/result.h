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

struct PreflightResult {
  PreflightSummary summary;
  std::vector<PreflightCheck> checks;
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
