#pragma once

#include <string>
#include <vector>

#include "clients/kube/kind.h"
#include "formats/doc/schema.h"

namespace muster::crd {

inline constexpr const char* kGroup = "muster.dev";
/// The group under which NVCRE's manifests and NVSentinel's monitor look for the same kinds.
inline constexpr const char* kNvcreGroup = "nvcre.nvidia.com";
inline constexpr const char* kVersion = "v1alpha1";

/// What `kubectl get` shows beside the name. The age is added last.
struct Column {
  std::string name;
  /// As ".status.result".
  std::string path;
  /// string, integer, number, boolean or date.
  std::string type = "string";
  /// Shown only with -o wide.
  bool wide = false;
};

/// One of muster's kinds of resource.
struct Definition {
  std::string kind;
  std::string plural;
  std::string description;
  Strings short_names;
  bool namespaced = true;
  /// Whether it is served under kNvcreGroup too, where that is switched on.
  bool in_nvcre = true;
  Schema spec = Schema::any();
  bool immutable = true;
  /// The server drops whatever else is written to the status. If there are any fields, the status is a
  /// subresource, and has `conditions` and `observedGeneration` as well.
  std::vector<Schema::Field> status;
  std::vector<Column> columns;
};

/// Every kind. To add one, add a line to kinds.cpp.
const std::vector<Definition>& definitions();

/// How the client calls one of `definitions`, such as "Certification".
kube::Kind kind_of(std::string_view kind, std::string_view group = kGroup);

/// The CustomResourceDefinitions of the kinds that `group` has.
std::vector<Doc> manifests(std::string_view group);

// The label on the objects that muster makes for itself.
inline constexpr const char* kOursSelector = "app.kubernetes.io/name=muster";
void mark_as_ours(Doc& object);
bool is_ours(const Doc& object);

}  // namespace muster::crd
