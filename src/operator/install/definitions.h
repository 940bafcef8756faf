#pragma once

#include <vector>

#include "clients/kube/client.h"

namespace muster::install {

/// The CustomResourceDefinitions under muster.dev, and with `nvcre` those under nvcre.nvidia.com.
std::vector<Doc> all_manifests(bool nvcre);

/// Applies them, and waits until they are served. If one is another's, it changes nothing and throws
/// CouldNotTest.
void apply_definitions(const kube::Client& client, const std::vector<Doc>& manifests);

}  // namespace muster::install
