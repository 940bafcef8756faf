#include "operator/runs/gang_check.h"

#include <fmt/core.h>

#include "backends/kubernetes/rights.h"
#include "base/logging/log.h"
#include "clients/kube/object.h"
#include "features/conformance/evidence/evidence.h"
#include "formats/doc/fields.h"

namespace muster::runs {
namespace {

void store_evidence(const kube::Client& client, const kubernetes::RunScope& site, const std::string& job,
                    const conformance::CheckRecord& record) {
  Doc map = kube::new_object(kube::kConfigMaps, {site.ns, site.name_for(job + "-evidence")});
  kube::at(map, {"metadata", "labels", kEvidenceLabel}) = "gang";
  kube::set_owner(map, site.owner);
  map.add("data", to_doc(conformance::evidence_files(record)));
  // The ConfigMap exists already if the operator restarted during the check.
  if (!client.create_if_absent(kube::kConfigMaps, map)) client.update(kube::kConfigMaps, map);
}

}  // namespace

void allow_checks(const kubernetes::RunScope& site) {
  if (site.privileged) return;
  throw kubernetes::Forbidden("a gang check runs pods in a namespace of its own. " +
                              kubernetes::way_to_privileges(site));
}

conformance::CheckRunner gang_checker(const kube::Client& client, const kubernetes::RunScope& site) {
  return [client, site](const Launch& launch, std::stop_token stop) {
    allow_checks(site);
    conformance::KubernetesCheck check = conformance::kubernetes_check_for(launch, site.taints);
    check.home = site.ns;
    check.owner = site.id;
    const auto progress = [&](const std::string& line) {
      log_info(fmt::format("{}/{}: {}", site.ns, site.name_for(launch.job), line));
    };
    conformance::CheckRecord record = conformance::check_kubernetes(client, check, progress, std::move(stop));
    try {
      store_evidence(client, site, launch.job, record);
    } catch (const kube::ApiError& error) {
      record.warnings.push_back(fmt::format("the evidence was not kept: {}", error.what()));
    }
    return record;
  };
}

}  // namespace muster::runs
