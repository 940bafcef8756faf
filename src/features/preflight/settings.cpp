#include "features/preflight/settings.h"

#include "base/poller.h"
#include "formats/doc/fields.h"

namespace muster::preflight {
namespace {

Duration time_allowed(const std::string& text) {
  const Duration duration = parse_duration(text);
  if (duration < std::chrono::seconds(1)) throw InvalidInput("must be at least 1s");
  return duration;
}

void read_device(const std::string& text, PreflightSettings& settings) {
  const Strings choices = {"auto", "gpu", "cpu"};
  if (!contains(choices, text)) throw InvalidInput("unknown value '{}'; {}", text, suggest(text, choices));
  settings.device = text == "auto" ? DeviceKind::kAny : from_doc<DeviceKind>(text);
}

void read_whole_gang(const std::string& text, PreflightSettings& settings) {
  if (text != "true" && text != "false") throw InvalidInput("'{}' is not true or false", text);
  settings.whole_gang = text == "true";
}

void read_max_bytes(const std::string& text, PreflightSettings& settings) {
  settings.max_bytes = parse_bytes(text);
  if (settings.max_bytes < 1024) throw InvalidInput("must be at least 1K");
}

}  // namespace

int parse_count(const std::string& text, int most) {
  const int64_t count = parse_int(trim(text)).value_or(0);
  if (count < 1 || count > most)
    throw InvalidInput("expected a whole number from 1 to {}, found '{}'", most, printable(text));
  return static_cast<int>(count);
}

void PreflightSetting::apply(const std::string& origin, const std::string& text,
                             PreflightSettings& settings) const {
  with_context(origin, [&] { read(text, settings); });
}

const std::vector<PreflightSetting>& preflight_settings() {
  using namespace variables;
  using Text = const std::string&;
  using Settings = PreflightSettings;
  static const std::vector<PreflightSetting> all = {
      {"--mode", kMode, "MODE", "enforce (the default), or observe, which never keeps the job from starting",
       [](Text text, Settings& to) { to.mode = from_doc<PreflightMode>(text); }},
      {"--on-could-not-test", kOnCouldNotTest, "ACTION",
       "allow (the default) exits 0 with a warning; block exits 3",
       [](Text text, Settings& to) { to.on_could_not_test = from_doc<OnCouldNotTest>(text); }},
      {"--budget", kBudget, "TIME", "For the tests themselves (default 60s)",
       [](Text text, Settings& to) { to.budget = time_allowed(text); }},
      {"--peer-timeout", kPeerTimeout, "TIME", "For a step's other tasks to arrive (default 60s)",
       [](Text text, Settings& to) { to.peer_timeout = time_allowed(text); }},
      {"", kMapTimeout, "TIME", "", [](Text text, Settings& to) { to.map_timeout = time_allowed(text); }},
      {"--whole-gang", kWholeGang, "", "Also test all ranks as one group", read_whole_gang},
      {"--device", kDevice, "DEVICE", "gpu, cpu, or auto (the default): the GPUs, if there are any",
       read_device},
      {"--max-bytes", kMaxBytes, "SIZE", "A bound on every message size", read_max_bytes},
      {"--ranks-per-node", kRanksPerNode, "N", "The job's ranks on each node (default its GPUs, or 1)",
       [](Text text, Settings& to) { to.ranks_per_node = parse_count(text, 1024); }},
      {"--port", kPort, "PORT", "Where a step's first node listens (default by the job's id)",
       [](Text text, Settings& to) { to.port = parse_count(text, 65535); }},
  };
  return all;
}

void apply_variables(const Environment& env, PreflightSettings& settings) {
  for (const PreflightSetting& setting : preflight_settings()) {
    if (const auto found = env.find(setting.variable); found != env.end() && !found->second.empty())
      setting.apply(setting.variable, found->second, settings);
  }
}

void apply_policy(const PreflightSettings& settings, PreflightSummary& summary) {
  if (summary.result == Outcome::kPassed) return;
  const bool would_block = summary.result == Outcome::kFailed || summary.refused ||
                           settings.on_could_not_test == OnCouldNotTest::kBlock;
  summary.blocked = would_block && settings.mode == PreflightMode::kEnforce;
  if (summary.blocked) return;
  summary.warnings.insert(summary.warnings.begin(),
                          would_block
                              ? "the job starts all the same, since the check only observes"
                              : "the job starts unproven, since a check that could not test allows it");
}

int exit_status_of(const PreflightSummary& summary) {
  // Whoever stopped the check does not want the job to start.
  if (!summary.blocked) return interrupt_signal() != 0 ? 3 : 0;
  return summary.result == Outcome::kFailed ? 1 : summary.refused ? 2 : 3;
}

}  // namespace muster::preflight
