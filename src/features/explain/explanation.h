#pragma once

#include <array>

#include "base/enum_names.h"
#include "features/explain/evidence.h"

namespace muster::explain {

enum class Cause { kNone, kHardware, kProgram, kSetup, kUnknown };
constexpr auto names_of(Cause /*unused*/) {
  return std::to_array<std::string_view>({"none", "hardware", "program", "setup", "unknown"});
}

struct Suspect {
  std::optional<int> rank;
  std::optional<std::string> host;
  std::optional<int> gpu;
  std::optional<int> pid;
  std::optional<std::string> device;
  /// What it did, such as "was killed".
  std::string what;
  std::optional<std::string> call_site;
  /// A test has since passed its host.
  std::optional<bool> cleared;

  /// Such as "rank 5 on gpu-03".
  std::string title() const;

  static void fields(auto& self, auto&& field) {
    field("rank", self.rank);
    field("host", self.host);
    field("gpu", self.gpu);
    field("pid", self.pid);
    field("device", self.device);
    field("what", self.what);
    field("callSite", self.call_site);
    field("cleared", self.cleared);
  }
};

struct Explanation {
  Cause cause = Cause::kUnknown;
  std::string summary;
  std::optional<std::string> job;
  std::vector<Suspect> suspects;
  /// How many ranks the evidence shows, and how many of them did nothing but wait.
  int ranks = 0;
  int waited = 0;
  std::vector<Quote> lines;
  Strings next_steps;
  Strings notes;
  /// The suspects' hosts, or those whose paths are in doubt, and enough others to compare them with.
  Strings hosts_to_test;
  /// The diagnosis that tested them.
  std::optional<std::string> run;
  /// How many dumps, logs and RAS replies were read, and files passed over.
  std::map<std::string, int> read;

  static void fields(auto& self, auto&& field) {
    field("cause", self.cause);
    field("summary", self.summary);
    field("job", self.job);
    field("suspects", self.suspects);
    field("ranks", self.ranks);
    field("waited", self.waited);
    field("lines", self.lines);
    field("nextSteps", self.next_steps);
    field("notes", self.notes);
    field("hostsToTest", self.hosts_to_test);
    field("run", self.run);
    field("read", self.read);
  }
};

/// Throws InvalidInput if there is no evidence at all.
Explanation explain_job(const Evidence& evidence);

}  // namespace muster::explain
