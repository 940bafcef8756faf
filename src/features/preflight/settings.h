#pragma once

#include <string>
#include <vector>

#include "base/process.h"
#include "features/preflight/pod_contract.h"
#include "model/catalog/workload.h"

namespace muster::preflight {

struct PreflightSettings {
  PreflightMode mode = PreflightMode::kEnforce;
  OnCouldNotTest on_could_not_test = OnCouldNotTest::kAllow;
  Duration budget = std::chrono::seconds(60);
  Duration peer_timeout = std::chrono::minutes(10);
  Duration map_timeout = std::chrono::minutes(2);
  bool whole_gang = false;
  DeviceKind device = DeviceKind::kAny;
  // For each of these, 0 leaves it open.
  uint64_t max_bytes = 0;
  int ranks_per_node = 0;
  int port = 0;
};

/// A setting, as a flag of `muster preflight` or a variable gives it.
struct PreflightSetting {
  /// Empty for one that only a pod has.
  std::string flag;
  std::string variable;
  /// Empty for a flag that takes no value.
  std::string value_name;
  std::string help;
  void (*read)(const std::string& text, PreflightSettings& settings);

  /// Throws InvalidInput, which names `origin`.
  void apply(const std::string& origin, const std::string& text, PreflightSettings& settings) const;
};
/// The mode and onCouldNotTest come first, since they say what a fault in the others leads to.
const std::vector<PreflightSetting>& preflight_settings();
/// Applies the variables that are set, in that order. Throws InvalidInput at the first wrong one.
void apply_variables(const Environment& env, PreflightSettings& settings);

/// Throws InvalidInput unless `text` is a whole number from 1 to `most`.
int parse_count(const std::string& text, int most);

/// Decides whether the verdict keeps the job from starting, and says so in its message.
void apply_policy(const PreflightSettings& settings, PreflightSummary& summary);
/// Never 0 once this process has been interrupted.
int exit_status_of(const PreflightSummary& summary);

}  // namespace muster::preflight
