#pragma once

#include <list>
#include <optional>

#include "clients/kube/client.h"
#include "clients/kube/object.h"
#include "operator/crd/definition.h"
#include "support/lab.h"
#include "support/muster.h"

namespace muster::test {

inline constexpr const char* kBusybox = "localhost/busybox:lab";

/// A test in lab/kubernetes, with a namespace of its own. The test's process joins the lab's network, where
/// it reaches the API server and every pod, and where pods reach it at 10.77.0.1. `muster`, `kubectl` and
/// `helm` act as an admin, in that namespace.
class KubeLabTest : public MusterTest {
 protected:
  /// Skips the test if the lab is not up; a subclass returns if `IsSkipped() || HasFailure()`.
  void SetUp() override;
  /// Stops the operator, uninstalls the chart, deletes the namespaces and resets the lab. After a failure it
  /// first prints the operator's log, and the namespace's pods and events.
  void TearDown() override;

  const kube::Client& client() const { return client_.value(); }
  /// One more namespace, which goes with the test.
  std::string make_namespace();
  /// Puts an image on the nodes, as `lab/kubernetes image` does, and gives its name.
  static std::string image(const std::string& kind, const Strings& files = {});

  /// Any program, with the lab's tools on its PATH.
  Ended run(const Strings& words, const std::string& input = "");
  /// Gives the standard output. Fails the test if kubectl fails.
  std::string kubectl(const Strings& arguments, const std::string& input = "");
  /// Applies YAML or JSON.
  void apply(const std::string& manifests);
  /// Applies `muster setup crds --nvcre`, and waits until they are served.
  void install_crds();

  /// Runs `muster operator` outside the cluster, for this namespace alone, and waits until it acts. It takes
  /// no lease. `flags` may name one, or another --watch-namespace, which if empty is all.
  void start_operator(const Strings& flags = {});
  /// With SIGKILL.
  void kill_operator();
  /// Of all its runs in this test.
  std::string operator_log() const;
  /// The running operator's /metrics.
  std::string operator_metrics() const;

  /// Installs the chart in this namespace, with this build's image and each of `values` (KEY=VALUE), and
  /// waits until the operator's pod is ready. It acts in this one, and in those that `values` or labels name.
  /// The release and its Deployment are named "muster".
  void install_chart(const Strings& values = {});

  /// The object, once `holds` is true of it. Throws, with the object as last seen, after `patience`.
  Doc await_object(const kube::Kind& kind, const kube::Key& key, const std::function<bool(const Doc&)>& holds,
                   Duration patience = std::chrono::minutes(3)) const;

  std::string ns;
  /// An admin's, with `ns` as its namespace.
  std::string kubeconfig = folder.path("kubeconfig");

 private:
  void clear_namespace(const std::string& name);

  std::optional<kube::Client> client_;
  std::optional<Process> operator_;
  Strings namespaces_;
  bool has_chart_ = false;
};

/// GETs a plain HTTP URL. Throws ApiError unless it succeeds.
std::string http_get(const std::string& server, const std::string& path);

}  // namespace muster::test
