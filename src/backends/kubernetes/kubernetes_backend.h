#pragma once

#include <memory>
#include <stop_token>

#include "backends/kubernetes/run_scope.h"
#include "clients/kube/informer.h"

namespace muster::kubernetes {

/// The process is stopping or superseded, and leaves the run as it is. It is no CouldNotTest, which would
/// halt the run.
struct Abandoned : std::runtime_error {
  Abandoned() : std::runtime_error("the run is left to another process") {}
};

/// What others want of a run that is under way. For any thread.
class Interventions {
 public:
  void halt(Halt halt);
  /// Ends one job, as one that could not test.
  void cancel(const std::string& job, const std::string& cause);

  struct Requests {
    std::optional<Halt> halt;
    std::map<std::string, std::string> cancelled;
  };
  Requests take();

 private:
  std::mutex mutex_;
  Requests requests_;
};

/// Runs jobs in pods. It refers to `nodes` and `interventions`, and its `wait` and `close` throw Abandoned
/// once `stop` is requested. A job's objects stay until the call after its JobEnded, by when its result is
/// journalled. It observes only `own_nodes`. Throws CouldNotTest.
std::unique_ptr<Backend> make_kubernetes_backend(const kube::Client& client, RunScope site,
                                                 kube::Informer& nodes, const Strings& own_nodes,
                                                 Interventions& interventions, std::stop_token stop);

/// Whether the cluster has NVIDIA's DRA driver. Throws ApiError.
bool has_compute_domains(const kube::Client& client);

}  // namespace muster::kubernetes
