#pragma once

#include "clients/kube/client.h"
#include "run/prepare/request.h"

namespace muster::runs {

/// The Certification of that name beside `resource`, or a schedule's last check. Null if there is none.
/// Throws ApiError.
Doc find_sibling(const kube::Client& client, const Doc& resource, const std::string& name);

/// The Certifications beside one, by their names. It also throws ApiError.
class NamespaceHistory final : public RunHistory {
 public:
  /// Refers to its arguments. `secret` seals the journals.
  NamespaceHistory(const kube::Client& client, const Doc& resource, const std::string& secret)
      : client_(client), resource_(resource), secret_(secret) {}

  Run find(const std::string& name) const override;
  std::set<std::string> convicted_since(const Run& run, Time since) const override;

 private:
  const kube::Client& client_;
  const Doc& resource_;
  const std::string& secret_;
};

}  // namespace muster::runs
