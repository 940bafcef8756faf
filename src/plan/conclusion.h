#pragma once

#include <string>
#include <vector>

#include "plan/reason.h"

namespace muster {

/// A part that failed, with the evidence.
struct Finding {
  /// node, or the kind of part where that is known: gpu, nic and so on.
  std::string kind = "node";
  /// The node that holds the part, or the switch: for an uplink, the one below it.
  std::string name;
  Reason reason = Reason::kWorkloadFailed;
  /// How likely this part, and not another one of its group, is the cause.
  double confidence = 1;
  /// The evidence singles this part out. Otherwise it only belongs to a group that failed.
  bool convicted = true;
  std::string device;
  std::string message;
  /// The jobs that show it.
  Strings jobs;
  /// The share of the healthy speed that it costs.
  std::optional<double> slowdown;
  /// It shows in some runs and not in others like them.
  std::optional<bool> intermittent;
  /// Other parts, any of which may be the cause in its place, since no run can tell them from it.
  std::optional<Strings> indistinguishable;
  /// A command that runs one of those jobs again, given the same backend flags.
  std::optional<std::string> reproduce;

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("name", self.name);
    field("reason", self.reason);
    field("confidence", self.confidence);
    field("convicted", self.convicted);
    field("device", self.device);
    field("message", self.message);
    field("jobs", self.jobs);
    field("slowdown", self.slowdown);
    field("intermittent", self.intermittent);
    field("indistinguishable", self.indistinguishable);
    field("reproduce", self.reproduce);
  }
};

/// A targeted node that was neither proven nor found at fault.
struct Untested {
  std::string name;
  Reason reason = Reason::kNotReached;
  std::string message;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("reason", self.reason);
    field("message", self.message);
  }
};

/// What some evidence says. A node that it covers and does not name has passed.
struct Conclusion {
  std::vector<Finding> findings;
  std::vector<Untested> untested;
  /// Doubts and hints. They change no verdict.
  Strings warnings;

  void add(const Conclusion& other) {
    findings.insert(findings.end(), other.findings.begin(), other.findings.end());
    untested.insert(untested.end(), other.untested.begin(), other.untested.end());
    warnings.insert(warnings.end(), other.warnings.begin(), other.warnings.end());
  }

  static void fields(auto& self, auto&& field) {
    field("findings", self.findings);
    field("untested", self.untested);
    field("warnings", self.warnings);
  }
};

}  // namespace muster
