#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "formats/doc/doc.h"
#include "run/plan/job.h"

namespace muster::conformance {

/// Something that was applied or seen.
struct Artifact {
  std::string label;
  /// What would show the same by hand. May be empty.
  std::string command;
  std::string text;
};

/// A pod or a Slurm job, as last seen.
struct MemberState {
  std::string name;
  /// Empty if it never had one.
  std::string node;
  std::string state;
  /// The scheduler's words about it.
  std::string note;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("node", self.node);
    field("state", self.state);
    field("note", self.note);
  }
};

enum class PhaseName { kSetUp, kPositive, kNegative, kCleanUp };
constexpr auto names_of(PhaseName /*unused*/) {
  return std::to_array<std::string_view>({"set-up", "positive", "negative", "clean-up"});
}

struct Phase {
  PhaseName stage = PhaseName::kSetUp;
  /// Unset if it was not run.
  std::optional<Outcome> outcome;
  Reason reason = Reason::kNotReached;
  std::string message;
  Time started;
  Duration took{};
  std::vector<MemberState> members;
  std::vector<Artifact> artifacts;
  /// Its progress, each line with the time.
  Strings log;
};

/// All that one gang check did and saw. Every form of its evidence is written from this.
struct CheckRecord {
  std::string backend;
  std::string scheduler;
  Duration window{};
  Time started;
  Time ended;
  /// Facts about where it ran, by name.
  Doc environment = Doc::object();
  /// How the gang that cannot fit was sized. Null until it is.
  Doc sizing;
  std::array<Phase, 4> phases = {Phase{PhaseName::kSetUp}, Phase{PhaseName::kPositive},
                                 Phase{PhaseName::kNegative}, Phase{PhaseName::kCleanUp}};
  std::vector<Finding> findings;
  Strings warnings;
};

/// It passes only if every phase did. A failure counts for more than an obstacle.
Ruling ruling_of(const CheckRecord& record);

/// The scheduler let nothing start, but never said that it refused the gang.
struct NoRefusal : CouldNotTest {
  using CouldNotTest::CouldNotTest;
};

/// Is told each line of progress.
using Progress = std::function<void(const std::string& line)>;

/// Fills in a Record as the check goes.
class Recorder {
 public:
  Recorder(std::string backend, Duration window, Progress progress);

  /// Runs a phase, and returns whether it passed. `body` returns what it saw, and has failed if it added a
  /// finding. If it throws, the phase could not test, and `interruption`, if it gives anything, is the cause.
  bool run(PhaseName stage, const std::function<std::string()>& body,
           const std::function<std::string()>& interruption = {});

  // These are for the phase that is running.
  void say(const std::string& line);
  void attach(Artifact artifact) { phase().artifacts.push_back(std::move(artifact)); }
  void add_member(MemberState member) { phase().members.push_back(std::move(member)); }
  /// `kind` is pod or job.
  void accuse(FindingKind kind, const std::string& name, const std::string& message);
  void warn(const std::string& warning);

  CheckRecord& record() { return record_; }

 private:
  Phase& phase() { return record_.phases.at(static_cast<size_t>(stage_)); }

  CheckRecord record_;
  Progress progress_;
  PhaseName stage_ = PhaseName::kSetUp;
};

}  // namespace muster::conformance
