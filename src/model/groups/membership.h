#pragma once

#include <functional>
#include <optional>
#include <string>

#include "formats/doc/doc.h"

namespace muster {

/// An object in the pod's namespace.
struct ObjectAddress {
  std::string api_version;
  std::string plural;
  std::string name;
  /// If set, another object of that name does not count.
  std::string uid;
};

/// Null if there is no such object, or it cannot be read.
using ObjectLookup = std::function<Doc(const ObjectAddress& address)>;

/// Pods that share a value of the label, and have no launcher, are a gang of the annotation's size. Each may
/// give its node rank in an annotation or a label.
inline constexpr const char* kPlainGangLabel = "muster.dev/gang";
inline constexpr const char* kPlainGangSize = "muster.dev/gang-size";
inline constexpr const char* kNodeRankKey = "muster.dev/node-rank";
/// On a pod whose gang the gate's webhook named. Such pods are placed together, which makes no world of
/// ranks.
inline constexpr const char* kEnrolledAnnotation = "muster.dev/gang-enrolled";
/// "true" for pods that never talk to each other, such as the trials of a sweep.
inline constexpr const char* kIndependentAnnotation = "muster.dev/independent";

/// enabled or disabled. Without it, a pod is checked if it has GPUs.
inline constexpr const char* kPreflightAnnotation = "muster.dev/preflight";

/// By its annotation, or because its workload is told of one node.
bool is_independent(const Doc& pod);

/// A pod's place among those that form one world of ranks, as its launcher sees it. By default it is alone.
struct Membership {
  /// Job, JobSet, TrainJob, PyTorchJob, MPIJob, LeaderWorkerSet, Grove, Gang or Pod.
  std::string launcher = "Pod";
  /// The gang's name for people.
  std::string name;
  /// The same for all its pods, and for no others in the namespace. It comes only from what they are created
  /// with, never from what a scheduler adds. Empty for a pod that is alone.
  std::string id;
  /// A label selector that takes in at least the gang's pods.
  std::string selector;
  /// An ownerReference to the object that outlasts the gang's pods. Null if there is none.
  Doc owner;

  int size = 1;
  /// The launcher's number for the pod, from 0 to size - 1, if it has any.
  std::optional<int> index = 0;
  /// How often the launcher has restarted the gang as a whole. Pods of an earlier restart are on their way
  /// out.
  int restarts = 0;
  /// What the pod's command line or variables give torchrun and its like; otherwise `index`.
  std::optional<int> node_rank = 0;
  /// Its processes, if the command line or the variables state them.
  std::optional<int> processes;
  /// Where `node_rank` came from, in words.
  std::string source = "a pod by itself";
  /// Why the node ranks may not be the ones that the job will use.
  std::string order_unknown;
  /// Why the pod cannot wait for the others: the gang's size is unknown, or they wait for it.
  std::string obstacle;

  bool alone() const { return id.empty(); }
};

/// `pod` may be one that is being admitted, and has no name yet. `lookup` is asked for its launcher's
/// objects.
Membership membership_of(const Doc& pod, const ObjectLookup& lookup);

}  // namespace muster
