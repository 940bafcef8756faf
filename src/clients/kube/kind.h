#pragma once

#include <string>

namespace muster::kube {

/// A type of object that the API server serves. `Client::discover` finds those that are not listed here.
struct Kind {
  /// "v1", "batch/v1".
  std::string api_version;
  std::string name;
  std::string plural;
  bool namespaced = true;
};

inline const Kind kConfigMaps{"v1", "ConfigMap", "configmaps"};
inline const Kind kEvents{"v1", "Event", "events"};
inline const Kind kNamespaces{"v1", "Namespace", "namespaces", false};
inline const Kind kNodes{"v1", "Node", "nodes", false};
inline const Kind kPods{"v1", "Pod", "pods"};
inline const Kind kSecrets{"v1", "Secret", "secrets"};
inline const Kind kVolumeClaims{"v1", "PersistentVolumeClaim", "persistentvolumeclaims"};
inline const Kind kBatchJobs{"batch/v1", "Job", "jobs"};
inline const Kind kDeployments{"apps/v1", "Deployment", "deployments"};
inline const Kind kLeases{"coordination.k8s.io/v1", "Lease", "leases"};
inline const Kind kDefinitions{"apiextensions.k8s.io/v1", "CustomResourceDefinition",
                               "customresourcedefinitions", false};

/// Names one object of a kind.
struct Key {
  /// Its namespace; passed over for a kind that has none.
  std::string ns;
  std::string name;

  /// "space/name", or the name alone.
  std::string text() const { return ns.empty() ? name : ns + "/" + name; }
  auto operator<=>(const Key&) const = default;
};

/// Some objects of a kind. An empty member does not narrow it.
struct Selection {
  std::string ns;
  /// As `kubectl -l` and `--field-selector` take them.
  std::string labels;
  std::string fields;
};

/// A field selector for the pods that have not ended.
inline constexpr const char* kUnfinishedFields = "status.phase!=Succeeded,status.phase!=Failed";
/// The same for those that take up room.
inline constexpr const char* kOccupantFields = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed";

/// Empty for the core group.
inline std::string api_group(const std::string& api_version) {
  const size_t slash = api_version.find('/');
  return slash == std::string::npos ? "" : api_version.substr(0, slash);
}

}  // namespace muster::kube
