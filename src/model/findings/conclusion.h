#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/findings/finding_kind.h"
#include "model/findings/preflight_check.h"
#include "model/findings/reason.h"

namespace muster {

/// The speed that a slow part should have had.
struct ExpectedSpeed {
  /// The smallest job that showed the loss.
  std::string job;
  std::string metric;
  /// What sound groups of that job's shape measure.
  double healthy = 0;
  /// The worst figure that still counts as healthy.
  double least = 0;

  static void fields(auto& self, auto&& field) {
    field("job", self.job);
    field("metric", self.metric);
    field("healthy", self.healthy);
    field("least", self.least);
  }
};

/// A part that failed, with the evidence.
struct Finding {
  FindingKind kind = FindingKind::kNode;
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
  std::optional<ExpectedSpeed> expected;
  /// Of a cable: its other end, and "both" or the way in which it fails, as "A to B".
  std::optional<std::string> peer;
  std::optional<std::string> direction;
  /// The share of packets that it loses.
  std::optional<double> loss;
  /// Nodes whose traffic showed it.
  std::optional<Strings> nodes;
  /// What identifies the part in a ticket, such as GUIDs, addresses and serial numbers.
  std::optional<std::map<std::string, std::string>> ticket;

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
    field("expected", self.expected);
    field("peer", self.peer);
    field("direction", self.direction);
    field("loss", self.loss);
    field("nodes", self.nodes);
    field("ticket", self.ticket);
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

/// What some evidence says.
struct Conclusion {
  std::vector<Finding> findings;
  std::vector<Untested> untested;
  /// Doubts and hints. They change no verdict.
  Strings warnings;
  /// The nodes that were shown to work. No other passes, nor does one that a finding or `untested` names.
  /// Every planner sets it. Release cb78513 stored only the nodes that had not passed.
  std::optional<Strings> proven;
  /// What a pass does not cover, for the headline, such as "speed was not judged".
  Strings caveats;
  /// Of a preflight, for the result that it prints. They are not stored.
  std::vector<PreflightCheck> checks;

  void add(const Conclusion& other) {
    findings.insert(findings.end(), other.findings.begin(), other.findings.end());
    untested.insert(untested.end(), other.untested.begin(), other.untested.end());
    warnings.insert(warnings.end(), other.warnings.begin(), other.warnings.end());
    caveats.insert(caveats.end(), other.caveats.begin(), other.caveats.end());
    checks.insert(checks.end(), other.checks.begin(), other.checks.end());
    if (!other.proven) return;
    if (!proven) proven.emplace();
    proven->insert(proven->end(), other.proven->begin(), other.proven->end());
  }

  static void fields(auto& self, auto&& field) {
    field("findings", self.findings);
    field("untested", self.untested);
    field("warnings", self.warnings);
    field("proven", self.proven);
    field("caveats", self.caveats);
  }
};

}  // namespace muster
