#include "preflight/kubernetes/check_settings.h"

#include <fmt/core.h>

#include "base/error.h"
#include "doc/schema.h"
#include "preflight/kubernetes/checked_pod.h"
#include "preflight/kubernetes/gpus.h"

namespace muster::preflight {
namespace {

constexpr std::string_view kSettingPrefix = "muster.dev/preflight-";

struct CheckSetting {
  std::string name;
  const char* variable;
  Schema schema;
};

const std::vector<CheckSetting>& check_settings() {
  using namespace preflight_variable;
  const auto size = [](const Doc& value) { parse_bytes(value.text()); };
  const auto port = [](const Doc& value) {
    const int64_t number = parse_int(value.text()).value_or(0);
    if (number < 1 || number > 65535) throw InvalidInput("must be a number from 1 to 65535");
  };
  static const std::vector<CheckSetting> all = {
      {"mode", kMode, Schema::one_of(all_names<PreflightMode>())},
      {"on-could-not-test", kOnCouldNotTest, Schema::one_of(all_names<OnCouldNotTest>())},
      {"budget", kBudget, Schema::duration()},
      {"peer-timeout", kPeerTimeout, Schema::duration()},
      {"map-timeout", kMapTimeout, Schema::duration()},
      {"whole-gang", kWholeGang, Schema::one_of({"true", "false"})},
      {"device", kDevice, Schema::one_of({"auto", "gpu", "cpu"})},
      {"max-bytes", kMaxBytes, Schema::string(size)},
      {"port", kPort, Schema::string(port)}};
  return all;
}

void put_setting(Environment& settings, const std::string& name, std::string_view value,
                 const std::string& source) {
  Strings known;
  for (const CheckSetting& setting : check_settings()) {
    known.push_back(setting.name);
    if (setting.name != name) continue;
    validate(trim(value), setting.schema, source);
    settings[setting.variable] = trim(value);
    return;
  }
  throw InvalidInput(fmt::format("{}: there is no such setting; {}", source, suggest(name, known)));
}

bool setting_is(const Environment& settings, const char* variable, std::string_view value) {
  return settings.contains(variable) && settings.at(variable) == value;
}

}  // namespace

void add_setting(Environment& settings, const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos)
    throw InvalidInput(fmt::format("'{}' is not NAME=VALUE", printable(assignment)));
  const std::string name = assignment.substr(0, equals);
  put_setting(settings, name, assignment.substr(equals + 1), printable(name));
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
  return mode == "observe" ||
         (mode != "enforce" && setting_is(defaults, preflight_variable::kMode, "observe"));
}

bool blocks_untested(const Environment& settings) {
  return setting_is(settings, preflight_variable::kOnCouldNotTest, "block") &&
         !setting_is(settings, preflight_variable::kMode, "observe");
}

}  // namespace muster::preflight
