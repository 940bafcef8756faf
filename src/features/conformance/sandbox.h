#pragma once

#include <optional>

#include "base/process.h"
#include "features/conformance/kubernetes_check.h"

namespace muster::conformance {

inline const kube::Kind kPriorityClasses{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", false};
/// On each check's namespace.
inline constexpr const char* kSandboxLabel = "muster.dev/conformance";

/// One check's namespace, and a PriorityClass of the same name that is below all work and preempts none.
class Sandbox {
 public:
  /// Only chooses the name.
  Sandbox();

  const std::string& name() const { return name_; }
  /// Throws CouldNotTest.
  void create(const kube::Client& client, const KubernetesCheck& check, Recorder& recorder);
  /// Removes whatever `create` may have made, and says what it did. Throws CouldNotTest.
  std::string remove(const kube::Client& client, Recorder& recorder);

 private:
  std::string delete_and_wait(const kube::Client& client, Recorder& recorder) const;

  std::string name_;
  bool attempted_ = false;
  std::optional<Process> janitor_;
  /// Closing it without a word sets the janitor to work, so it must go first.
  Fd line_;
};

/// The namespaces of checks that are long over, or that had this owner.
Strings abandoned_sandboxes(const kube::Client& client, const std::string& owner = {});

/// Deletes a check's namespace with its pods and PriorityClass, and does not wait. Throws InvalidInput for a
/// namespace that is no check's, and ApiError.
void delete_sandbox(const kube::Client& client, const std::string& name);

}  // namespace muster::conformance
