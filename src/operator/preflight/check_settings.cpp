#include "operator/preflight/check_settings.h"

#include <algorithm>

#include "base/error.h"
#include "features/preflight/settings.h"
#include "operator/preflight/checked_pod.h"
#include "operator/preflight/gpus.h"

namespace muster::preflight {
namespace {

constexpr std::string_view kSettingPrefix = "muster.dev/preflight-";

/// peer-timeout for MUSTER_PREFLIGHT_PEER_TIMEOUT.
std::string name_of_variable(const std::string& variable) {
  std::string name = to_lower(variable.substr(std::string_view("MUSTER_PREFLIGHT_").size()));
  std::ranges::replace(name, '_', '-');
  return name;
}

void put_setting(Environment& settings, const std::string& name, std::string_view value,
                 const std::string& source) {
  Strings known;
  for (const PreflightSetting& setting : preflight_settings()) {
    // The map says that.
    if (setting.variable == variables::kRanksPerNode) continue;
    if (known.emplace_back(name_of_variable(setting.variable)) != name) continue;
    PreflightSettings trial;
    setting.apply(source, settings[setting.variable] = trim(value), trial);
    return;
  }
  throw InvalidInput("{}: there is no such setting; {}", source, suggest(name, known));
}

bool setting_is(const Environment& settings, const char* variable, std::string_view value) {
  return settings.contains(variable) && settings.at(variable) == value;
}

}  // namespace

void add_setting(Environment& settings, const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw InvalidInput("'{}' is not NAME=VALUE", printable(assignment));
  const std::string name = assignment.substr(0, equals);
  put_setting(settings, name, assignment.substr(equals + 1), printable(name));
}

Environment mandatory_settings() {
  // An empty value stands for the built-in one.
  Environment settings = {{variables::kOnCouldNotTest, "block"}};
  for (const PreflightSetting& setting : preflight_settings()) {
    if (setting.variable != variables::kPort) settings.try_emplace(setting.variable);
  }
  return settings;
}

Environment settings_of_pod(const Doc& pod, Environment defaults) {
  for (const auto& [key, value] : pod["metadata"]["annotations"].members()) {
    if (key.starts_with(kSettingPrefix) && key != kContainerAnnotation && key != kSkippedAnnotation)
      put_setting(defaults, key.substr(kSettingPrefix.size()), value.text(), key);
  }
  return defaults;
}

bool only_observes(const Doc& pod, const Environment& defaults) {
  const std::string mode(trim(pod["metadata"]["annotations"][std::string(kSettingPrefix) + "mode"].text()));
  return mode == "observe" || (mode != "enforce" && setting_is(defaults, variables::kMode, "observe"));
}

bool blocks_untested(const Environment& settings) {
  PreflightSettings policy;
  try {
    apply_variables(settings, policy);
  } catch (const InvalidInput&) {
    // The policy is read first, and stands whatever is wrong after it.
  }
  PreflightSummary untested{.result = Outcome::kCouldNotTest};
  apply_policy(policy, untested);
  return untested.blocked;
}

}  // namespace muster::preflight
