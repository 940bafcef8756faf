#pragma once

#include "backends/kubernetes/blueprint.h"

namespace muster::kubernetes {

/// Gathers the parts of a Blueprint. It starts with what the cohort's options and resources say.
class PodBuilder {
 public:
  /// Refers to `site` and `cohort`, which must outlive it.
  PodBuilder(const RunScope& site, const Cohort& cohort, std::string name, size_t count);

  /// Words and values reach the program unchanged: Kubernetes' own $(NAME) is escaped.
  void run(const std::string& image, const Strings& words);
  void set_variable(const std::string& name, const std::string& value);
  /// From one of the pod's own fields, such as spec.nodeName.
  void set_variable_from(const std::string& name, const std::string& field);
  /// `source` is a volume without its name. The workload's own mount at that path wins.
  void mount(const std::string& volume, const std::string& path, Doc source);
  /// Adds Workload::pod. Call it before mounting anything.
  void add_users_parts(const Doc& parts);

  /// Copies the probe in. With `await_peers` the workload starts only once every pod has an address.
  void stage_probe(bool await_peers);
  /// After `stage_probe(true)`, for a workload that reads the addresses from variables and not from the file.
  void let_peers_reach_variables();
  void mount_secret(const std::string& secret);
  void mount_config(const std::map<std::string, std::string>& files);
  void mount_checkpoints(const std::string& path);

  Doc& container() { return container_; }
  /// `only_node` is that of a group of one, if it is known. Throws CouldNotTest for pods that the site does
  /// not allow.
  Blueprint finish(const std::string& only_node = {}) &&;

 private:
  void add_devices();
  void add_tolerations();
  void add_claim(Doc claim);
  Doc security_context() const;
  Doc probe_container(const std::string& name, Strings arguments) const;

  const RunScope& site_;
  const Cohort& cohort_;
  std::string name_;
  size_t count_;
  Doc metadata_;
  Doc pod_;
  Doc container_;
  Blueprint blueprint_;
};

/// The field path of a pod's annotation.
std::string annotation_field(const std::string& annotation);

}  // namespace muster::kubernetes
