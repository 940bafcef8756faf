#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>

#include "run/engine/driver.h"
#include "run/report/report.h"
#include "support/nccl_output.h"

// Runs the real path from manifest to report. Only the backend is scripted, on a clock of its own.

namespace muster::test {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// What a job does. Times are counted from its launch.
struct Behaviour {
  std::string output;
  int exit_code = 0;
  /// Unset, it hangs until it is stopped.
  std::optional<Duration> takes = 10s;
  /// Output that comes before the end.
  std::map<Duration, std::string> early_output;
  std::vector<std::pair<Duration, Event>> other_events;
  std::optional<JobEnd> end;
  bool ignores_stop = false;
};
using Script = std::function<Behaviour(const Launch&)>;

/// Every job measures `bus_bandwidth`, except that one holding a node of `others` does as that says.
Script measuring(double bus_bandwidth, std::map<std::string, Behaviour> others = {});

class ScriptedBackend final : public Backend {
 public:
  explicit ScriptedBackend(Script script) : script_(std::move(script)) {}

  bool simulated() const override { return true; }
  bool reattaches() const override { return outlives; }
  Time now() const override { return now_; }
  Cluster inventory() override { return {}; }
  bool watch_nodes() override { return true; }
  std::vector<Invocation> describe(const Launch& launch) const override {
    return {{"", launch.command->words, launch.command->env}};
  }
  void start(const Launch& launch) override;
  void stop(const std::string& job) override;
  std::vector<Event> wait(Time until) override;

  std::vector<Launch> launches;
  size_t most_at_once = 0;
  bool outlives = false;

 private:
  Script script_;
  Time now_;
  std::multimap<Time, std::pair<std::string, Event>> coming_;
  /// Whether each running job ignores a stop.
  std::map<std::string, bool> running_;
};

/// A run that has not started. `manifest` is a whole one, or a Certification's spec in flow style.
Run plan(const std::string& manifest, const std::string& inventory);
/// A spec with one nccl-all-reduce category and these options, in flow style without the braces.
std::string all_reduce(const std::string& options = "");

struct Result {
  Run run;
  Doc report;
  std::string text;
  /// Of the jobs that were asked for, without those that followed them up.
  Strings groups;
  std::vector<Launch> launches;
  std::vector<Launch> all_launches;
  size_t most_at_once = 0;

  std::string outcome() const { return report["result"].text(); }
  /// "name reason", and for a device "name device reason".
  Strings findings() const;
  /// "hostlist reason", one for each reason.
  Strings untested() const;
  Strings warnings() const;
  const Doc& job(size_t index, size_t workflow = 0) const {
    return report["workflows"].items().at(workflow)["jobs"].items().at(index);
  }
};

Result carry_out(Run run, ScriptedBackend& backend, Journal* journal = nullptr);
Result carry_out(Run run, Script script, Journal* journal = nullptr);
Result certify(const std::string& manifest, const std::string& inventory, Script script = measuring(900));
/// The message with which a manifest is refused.
std::string refusal_of(const std::string& manifest);

}  // namespace muster::test
