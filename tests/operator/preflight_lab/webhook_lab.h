#pragma once

#include "support/kube/lab.h"

namespace muster::test {

/// A lab test whose namespace is checked by preflight.
class WebhookLabTest : public KubeLabTest {
 protected:
  void TearDown() override;

  /// Runs the operator outside the cluster with `flags`, and registers its webhook for this namespace.
  void start_webhook(Strings flags);
  /// Until the API server calls the webhook for pods of that namespace.
  void await_webhook(const std::string& in_namespace);

  /// A pod that asks for a check, passes the `restricted` standard, and runs `script` in `job_image`.
  /// `annotations` is the inside of a YAML map.
  Doc pod_template(const std::string& script, const std::string& annotations = "") const;
  /// An Indexed Job, with each pod on a node of its own.
  Doc indexed_job(const std::string& name, int size, Doc pod, int retries = 0) const;
  /// A gang without a launcher, whose pod NAME-I is on node I + 1.
  void create_pinned_gang(const std::string& name, int size, const Doc& pod);
  /// As the API server would store it.
  Doc dry_run(const Doc& pod, const std::string& in_namespace) const;

  /// The gang's GroupMaps, the oldest first, once `count` of them have a verdict.
  std::vector<Doc> await_verdicts(const std::string& in_namespace, const std::string& gang, size_t count = 1);
  Doc await_phase(const std::string& pod, const std::string& phase) const;

  std::string job_image = kBusybox;
};

Doc from_yaml(const std::string& text);

}  // namespace muster::test
