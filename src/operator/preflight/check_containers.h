#pragma once

#include <string>

#include "base/process.h"
#include "formats/doc/doc.h"

namespace muster::preflight {

/// The image that holds muster-preflight.
struct ProbeImage {
  std::string name;
  std::string pull_policy = "IfNotPresent";
  /// In each tenant's namespace.
  Strings pull_secrets;
};

/// Adds to `pod` a container that installs the check, one that runs it as a copy of the container at `main`,
/// and the map of `gang` as a file in every container. Throws CouldNotTest if the pod has taken their names
/// or paths.
void add_check(Doc& pod, size_t main, const std::string& gang, const ProbeImage& image,
               const Environment& settings);

/// Gives the check what other webhooks have given the container at `main` since. Their changes to the check
/// itself stay.
void follow_main_container(Doc& pod, size_t main);

/// Takes out the containers and volumes that bear the check's names, for add_check to put in again.
void remove_check(Doc& pod);

}  // namespace muster::preflight
