#include "clients/kube/access.h"

#include <fmt/core.h>

#include "clients/kube/object.h"

namespace muster::kube {

bool is_allowed(const Client& client, const std::string& verb, const Kind& kind, const Key& key) {
  static const Kind reviews{"authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews",
                            false};

  Doc review = new_object(reviews, {});
  at(review, {"spec", "resourceAttributes"}) = Doc::object({{"verb", verb},
                                                            {"group", api_group(kind.api_version)},
                                                            {"resource", kind.plural},
                                                            {"namespace", key.ns},
                                                            {"name", key.name}});
  return client.create(reviews, review)["status"]["allowed"].boolean();
}

bool ServedNamespaces::has(const std::string& ns) {
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(answers_,
                  [](const auto& answer) { return current_time() > answer.second.second + kRecheck; });
    if (const auto known = answers_.find(ns); known != answers_.end()) return known->second.first;
  }
  // Only the role for runs has this right; the gang check's has not.
  const bool allowed = is_allowed(client_, "patch", kBatchJobs, {ns, ""});
  const std::scoped_lock lock(mutex_);
  answers_[ns] = {allowed, current_time()};
  return allowed;
}

std::string ServedNamespaces::advice(const std::string& ns) {
  return fmt::format(
      "muster's operator has no rights in the namespace {0}. An admin gives them with `kubectl label "
      "namespace {0} "
      "muster.dev/runs=enabled && muster setup install`",
      ns);
}

}  // namespace muster::kube
