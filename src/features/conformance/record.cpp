#include "features/conformance/record.h"

#include <fmt/core.h>

#include <algorithm>

namespace muster::conformance {

Ruling ruling_of(const CheckRecord& record) {
  Ruling ruling{.outcome = Outcome::kPassed,
                .reason = Reason::kPassed,
                .message = record.scheduler + " ran a gang that fits, and refused all of one that does not",
                .conclusion = {.findings = record.findings, .warnings = record.warnings}};
  const auto& phases = record.phases;
  const auto* deciding = std::ranges::find(phases, Outcome::kFailed, &Phase::outcome);
  if (deciding == phases.end())
    deciding =
        std::ranges::find_if(phases, [](const Phase& phase) { return phase.outcome != Outcome::kPassed; });
  if (deciding == phases.end()) return ruling;
  ruling.outcome = deciding->outcome.value_or(Outcome::kCouldNotTest);
  ruling.reason = deciding->reason;
  ruling.message = fmt::format("{} phase: {}", name_of(deciding->stage),
                               deciding->outcome ? deciding->message : "not run");
  // What is left behind must be known, whatever else went wrong.
  if (const Phase& last = phases.back(); &last != deciding && last.outcome == Outcome::kCouldNotTest)
    ruling.conclusion.warnings.push_back("the clean-up failed: " + last.message);
  return ruling;
}

Recorder::Recorder(std::string backend, Duration window, Progress progress)
    : record_{.backend = std::move(backend),
              .window = window,
              .started = current_time(),
              .ended = current_time()},
      progress_(std::move(progress)) {}

bool Recorder::run(PhaseName stage, const std::function<std::string()>& body,
                   const std::function<std::string()>& interruption) {
  stage_ = stage;
  Phase& running = phase();
  running.started = current_time();
  const size_t findings = record_.findings.size();
  running.outcome = Outcome::kPassed;
  running.reason = Reason::kPassed;
  try {
    running.message = body();
  } catch (const std::exception& error) {
    const std::string cause = interruption ? interruption() : "";
    running.outcome = Outcome::kCouldNotTest;
    running.message = cause.empty() ? error.what() : cause;
    running.reason = !cause.empty()                                      ? Reason::kInterrupted
                     : dynamic_cast<const NoRefusal*>(&error) != nullptr ? Reason::kNoRefusal
                                                                         : Reason::kMisconfigured;
  }
  if (record_.findings.size() > findings) {
    running.outcome = Outcome::kFailed;
    running.reason = Reason::kPartlyScheduled;
  }
  record_.ended = current_time();
  running.took = record_.ended - running.started;
  say(fmt::format("{}: {}", name_of(*running.outcome), running.message));
  return running.outcome == Outcome::kPassed;
}

void Recorder::say(const std::string& line) {
  const std::string text = fmt::format("{} phase: {}", name_of(stage_), printable(line));
  phase().log.push_back(fmt::format("{} {}", format_time(current_time()), text));
  if (progress_) progress_(text);
}

void Recorder::accuse(FindingKind kind, const std::string& name, const std::string& message) {
  record_.findings.push_back(
      {.kind = kind, .name = name, .reason = Reason::kPartlyScheduled, .message = message});
}

void Recorder::warn(const std::string& warning) {
  if (contains(record_.warnings, warning)) return;
  record_.warnings.push_back(warning);
  say("warning: " + warning);
}

}  // namespace muster::conformance
