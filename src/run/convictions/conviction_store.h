#pragma once

#include <functional>
#include <string>

#include "run/history/standing.h"
#include "run/journal/state_folder.h"

namespace muster {

/// The convictions of a state folder's runs, in `convictions/`. Each stored run is weighed once, so they
/// outlast the runs that made them, and any number of later ones. Several processes may use it at once.
class ConvictionStore {
 public:
  using Convictions = history::Convictions;

  explicit ConvictionStore(StateFolder state) : state_(std::move(state)) {}

  /// Catches up with the stored runs first. What cannot be read or written is told in `warnings`.
  Convictions read(Strings& warnings) const;
  /// The same after `run`, which has just ended. It passes over other runs that cannot be read in silence.
  Convictions record(const Run& run, Strings& warnings) const;
  /// Ends these by hand. Throws CouldNotTest.
  void release(const Convictions& released) const;

  /// The run that made it, perhaps without its jobs. Throws CouldNotTest.
  Run run_of(const Conviction& conviction) const;

 private:
  struct Contents;
  /// Under a lock. What keeps the result from being stored goes to `failures`.
  Convictions update(const Run* latest, const std::function<void(Convictions&)>& change, Strings& unread,
                     Strings& failures) const;
  void catch_up(Contents& contents, const Run* latest, Strings& unread, Strings& failures) const;
  void keep_workloads(const Run& run, const Convictions& all) const;
  void drop_unneeded(Contents& contents, const Strings& stored_runs) const;
  std::string folder() const { return state_.path() + "/convictions"; }

  StateFolder state_;
};

}  // namespace muster
