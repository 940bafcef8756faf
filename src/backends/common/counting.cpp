#include "backends/common/counting.h"

#include <algorithm>
#include <map>
#include <utility>

#include "backends/common/forwarding_backend.h"
#include "run/plan/counters.h"

namespace muster {
namespace {

constexpr Duration kReadingPatience = std::chrono::seconds(8);
/// For a cohort's first readings, whose agents may still be pulling their image.
constexpr Duration kStartingPatience = std::chrono::minutes(2);
/// A reading this recent serves as the next job's first, which halves their number in a run of short rounds.
constexpr Duration kFresh = std::chrono::seconds(2);

class CountingBackend final : public ForwardingBackend {
 public:
  CountingBackend(std::unique_ptr<Backend> inner, Counted counted)
      : ForwardingBackend(std::move(inner)), counted_(counted) {}

  void start(const Launch& launch) override {
    if (counted_ == Counted::kProbeJobs && launch.command->launch != LaunchKind::kProbe)
      return inner_->start(launch);
    // A job that may be running already is not kept waiting, and gets no first reading.
    if ((launch.reattach && launch.command->launch != LaunchKind::kProbe) ||
        std::ranges::all_of(launch.nodes,
                            [&](const std::string& node) { return now() < fresh_until_[node]; }))
      return run(launch);
    read({.launch = launch});
  }

  void stop(const std::string& job) override {
    const auto reading = readings_.find(reading_name(job));
    if (reading == readings_.end()) return inner_->stop(job);
    reading->second.cancelled = true;
  }

  std::vector<Event> wait(Time until) override {
    for (auto& [name, reading] : readings_) {
      if (!reading.given_up) until = std::min(until, reading.limit);
    }
    std::vector<Event> events;
    for (Event& event : inner_->wait(until)) {
      const auto* output = std::get_if<JobOutput>(&event);
      auto* ended = std::get_if<JobEnded>(&event);
      if (output != nullptr && readings_.contains(output->job)) {
        readings_[output->job].output += output->text;
      } else if (ended != nullptr && readings_.contains(ended->job)) {
        conclude(std::move(readings_.extract(ended->job).mapped()), events);
      } else if (ended != nullptr && running_.contains(ended->job)) {
        read({.launch = std::move(running_.extract(ended->job).mapped()), .end = std::move(ended->end)});
      } else {
        // What holds a job's reading back holds the job back.
        if (auto* blocked = std::get_if<JobBlocked>(&event);
            blocked != nullptr && readings_.contains(blocked->job)) {
          Reading& reading = readings_[blocked->job];
          blocked->job = reading.launch.job;
          const Time started_by =
              started_by_.try_emplace(reading.launch.cohort, now() + kStartingPatience).first->second;
          reading.limit = std::max(now() + kReadingPatience, blocked->message.empty() ? Time() : started_by);
        }
        events.push_back(std::move(event));
      }
    }
    for (auto& [name, reading] : readings_) {
      if (now() >= reading.limit && !std::exchange(reading.given_up, true)) inner_->stop(name);
    }
    return events;
  }

 private:
  struct Reading {
    Launch launch;
    /// Set for the reading after the job.
    std::optional<JobEnd> end;
    std::string output;
    Time limit;
    bool given_up = false;
    bool cancelled = false;
  };

  static std::string reading_name(const std::string& job) { return job + "-counters"; }

  void run(const Launch& launch) {
    running_[launch.job] = launch;
    inner_->start(launch);
  }

  void read(Reading reading) {
    const Launch launch{reading_name(reading.launch.job),
                        reading.launch.round,
                        reading.launch.nodes,
                        counters_,
                        reading.launch.run,
                        reading.launch.cohort};
    reading.limit = now() + kReadingPatience;
    readings_[launch.job] = std::move(reading);
    inner_->start(launch);
  }

  void conclude(Reading reading, std::vector<Event>& events) {
    auto changes = values_.update(reading.launch.nodes, reading.output);
    for (const std::string& node : reading.launch.nodes) fresh_until_[node] = now() + kFresh;
    if (!reading.end && !reading.cancelled) return run(reading.launch);
    if (reading.end) reading.end->counters = std::move(changes);
    events.emplace_back(
        JobEnded{reading.launch.job, reading.end.value_or(JobEnd{.kind = JobEnd::Kind::kNotLaunched})});
  }

  Counted counted_;
  std::shared_ptr<const Command> counters_ =
      std::make_shared<Command>(Command{.launch = LaunchKind::kProbe, .words = {"counters"}});
  std::map<std::string, Launch> running_;
  std::map<std::string, Reading> readings_;
  std::map<std::string, Time> fresh_until_;
  std::map<const Cohort*, Time> started_by_;
  CounterReadings values_;
};

}  // namespace

std::unique_ptr<Backend> with_counters(std::unique_ptr<Backend> backend, Counted counted) {
  return std::make_unique<CountingBackend>(std::move(backend), counted);
}

}  // namespace muster
