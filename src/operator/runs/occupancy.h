#pragma once

#include <set>

#include "base/text.h"
#include "clients/kube/informer.h"

namespace muster::runs {

/// The nodes that some pod occupies, in any namespace. Throws ApiError.
std::set<std::string> busy_nodes(const kube::Client& client, bool cpu_check);

/// Follows the whole cluster's pods, so it is kept only while a scheduled check runs.
class Occupancy {
 public:
  explicit Occupancy(const kube::Client& client);

  /// Why the Certification must give way; empty if it need not. It names nothing of another namespace.
  std::string claim_against(const Doc& check, bool cpu_check) const;

 private:
  kube::Informer pods_;
};

}  // namespace muster::runs
