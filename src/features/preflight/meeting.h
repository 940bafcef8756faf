#pragma once

#include <functional>
#include <map>
#include <string>

#include "features/preflight/result.h"
#include "model/cluster/cluster.h"
#include "model/groups/group_map.h"

namespace muster::preflight {

/// What the leader knows of the peers that have arrived.
struct Arrivals {
  /// By name, what each process that arrived said about itself.
  std::map<std::string, Doc> greetings;
  /// By name, the GPUs of each tester that could count them.
  std::map<std::string, int> gpus;
  /// By name, why a tester can run nothing.
  std::map<std::string, std::string> not_ready;
};

/// A gang's map, and for each of its members the name under which it attends.
struct SeatedMap {
  GroupMap map;
  Strings names;
  Strings warnings;
};

/// What one process of a gang knows before it has met the others. The first of `testers` leads: it listens,
/// runs the engine, and hands the verdict to all.
struct Meeting {
  /// Whatever the processes of this attempt share, and others should not know. Their key is made from it.
  std::string identity;
  /// The processes that run tests, and those that only wait for the verdict.
  Strings testers;
  Strings listeners;
  std::string self;
  /// Where the leader is reached, and where it listens.
  std::string leader_host;
  std::string listen_host;
  int port = 0;
  /// What to call the leader if it never arrives.
  std::string leader_label;
  /// With `prints: true`, this process is handed the whole result in the leader's place.
  Doc greeting;
  /// The map's, for a verdict that this process has to come to by itself.
  std::string gang;
  std::string attempt;
  /// Called on the leader only. Throws InvalidInput or CouldNotTest.
  std::function<SeatedMap(const Arrivals&)> seat;
  /// Whether `seat` places the members that are here rightly while others are missing.
  bool seats_early = true;
};

/// What a process does for its part in a gang's check.
struct Attendance {
  /// Asked again and again while peers are awaited; a new identity starts the meeting afresh. It may block,
  /// and throws InvalidInput or CouldNotTest.
  std::function<const Meeting&()> meeting;
  /// Called once, before any peer that depends on this one is let go. `whole` is true for one process of the
  /// gang.
  std::function<void(const PreflightResult& result, bool whole)> publish;
  /// Progress, for people.
  std::function<void(const std::string& line)> say;
};

/// Returns early on an interrupt.
void pause_for(Duration duration);

/// Meets the gang, takes part in its check, and returns the exit status. Whatever goes wrong is published as
/// the result, and none of the probe's processes is left.
int attend(const Attendance& attendance, const PreflightSettings& settings);

}  // namespace muster::preflight
