#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "model/catalog/workload.h"
#include "model/cluster/cluster.h"
#include "run/engine/run.h"

namespace muster {

struct Launch {
  /// The job's name, by which events refer to it.
  std::string job;
  int round = 0;
  Strings nodes;
  /// Shared by the jobs of one shape.
  std::shared_ptr<const Command> command;
  /// The run's id; a preview has none yet.
  std::string run = "preview";
  /// The nodes' cohort, which lasts as long as the run. Null for a job that is not a workflow's.
  const Cohort* cohort = nullptr;
  int attempt = 1;
  /// An earlier process may have started this attempt. If it did, all its output and its end are wanted
  /// again.
  bool reattach = false;
  /// An earlier process did, and reported its JobCreated.
  bool created = false;
};

/// From a backend that reattaches: the job exists where it outlasts this process.
struct JobCreated {
  std::string job;
};

/// The next piece of a job's output.
struct JobOutput {
  std::string job;
  std::string text;
};

/// The job is not running, through no fault of its nodes. Its clocks stand until one with no message follows.
struct JobBlocked {
  std::string job;
  /// The scheduler's own words, where it has any.
  std::string message;
  /// A wait that every job has, such as for its image, which nobody needs to be told of.
  bool routine = false;
};

/// Comes once for each start, after all its output, when none of its processes is left.
struct JobEnded {
  std::string job;
  JobEnd end;
};

/// The node's agent died or fell silent.
struct NodeLost {
  std::string node;
  std::string message;
};

/// The node's Kubernetes object, when it is first read and whenever it has changed.
struct NodeObserved {
  std::string node;
  Doc object;
};

/// The backend can run nothing more, through no fault of the nodes.
struct RunHalted {
  Halt halt;
};

using Event = std::variant<JobOutput, JobBlocked, JobEnded, NodeLost, NodeObserved, RunHalted, JobCreated>;

/// A process that a launch starts, for previews.
struct Invocation {
  /// Where it runs, in words.
  std::string where;
  Strings words;
  Environment env;
};

/// The one seam to the world. All calls come from one thread, and only `open`, `wait` and `close` block.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual bool simulated() const { return false; }
  /// Whether workloads run in their images.
  virtual bool runs_containers() const { return false; }
  /// Whether `open` learns the nodes' GPUs from the nodes themselves.
  virtual bool surveys_nodes() const { return false; }
  /// Whether jobs outlive this process, for the next one to pick up. An interrupt then does not halt the run.
  virtual bool reattaches() const { return false; }
  virtual Time now() const { return current_time(); }

  /// The nodes, as far as they are known without touching them. Throws InvalidInput or CouldNotTest.
  virtual Cluster inventory() = 0;
  /// For a run that needs any `count` of `nodes`: those that a scheduler gives it, or all where there is none
  /// to ask. It blocks as `open` does. Throws CouldNotTest.
  virtual Strings pick(const Strings& nodes, size_t /*count*/) { return nodes; }
  /// Gets `nodes` ready to run jobs, and corrects `cluster` by what it finds: a node that cannot be reached
  /// becomes not ready. It may be called again with further nodes. Throws CouldNotTest.
  virtual void open(const Strings& /*nodes*/, Cluster& /*cluster*/) {}
  /// How long `open` waited for a scheduler, if it had to.
  virtual std::optional<Queueing> queueing() const { return {}; }
  /// After `open`: whether it is known that nobody else's job can be using the cluster's network.
  virtual bool holds_whole_cluster() const { return false; }
  /// Asks for NodeObserved events from now on. False if the backend has no source of them that can change.
  virtual bool watch_nodes() { return false; }

  /// A warning for each part of a cohort's `command` that this backend will leave out. Throws CouldNotTest if
  /// it may not run the cohort at all.
  virtual Strings doubts_about(const Cohort& /*cohort*/, const Command& /*command*/) const { return {}; }
  /// What `start` would run, apart from values that are chosen only then, such as ports.
  virtual std::vector<Invocation> describe(const Launch& launch) const = 0;
  /// The objects that `start` would create in a cluster.
  virtual std::vector<Doc> objects_of(const Launch& /*launch*/) const { return {}; }
  /// Never throws: a job that cannot be launched ends as such.
  virtual void start(const Launch& launch) = 0;
  /// Starts ending a job. Its JobEnded still follows.
  virtual void stop(const std::string& job) = 0;
  /// What has happened, once something has, `until` has come, or an interrupt has arrived.
  virtual std::vector<Event> wait(Time until) = 0;

  /// Ends all that the backend started, and describes whatever it could not confirm to be gone.
  virtual Strings close() { return {}; }
};

}  // namespace muster
