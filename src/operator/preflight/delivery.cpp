#include "operator/preflight/delivery.h"

#include "operator/preflight/map_controller.h"
#include "operator/preflight/pull_guard.h"
#include "operator/preflight/sentinel_notices.h"

namespace muster::preflight {
namespace {

constexpr kube::MetricName kSkipped{"muster_preflight_skipped_total",
                                    "Pods that were admitted without the check that they should have had"};

}  // namespace

webhook::Mutation add_delivery(kube::Manager& manager, const DeliverySettings& settings) {
  // An API server is waiting for the webhook's answer, so nothing is asked twice.
  auto& objects = manager.keep<ObjectCache>(manager.client().with_patience({}));
  auto& records = manager.keep<AttemptRecords>(manager, objects);
  manager.keep<MapController>(manager, objects, records, settings.injection.gpus);
  if (!settings.connector.address.empty())
    add_sentinel_notices(manager, records.informer(), settings.connector);
  const auto& guard = manager.keep<PullGuard>(manager, settings.injection.image.name, settings.pull_patience);

  return [&manager, &objects, &guard, injection = settings.injection](webhook::AdmissionRequest& review) {
    // No map would come.
    if (const std::string& watched = manager.settings().watched_namespace;
        !watched.empty() && watched != review.ns)
      return;
    InjectionSettings own = injection;
    if (!manager.serves(review.ns)) own.obstacle = kube::ServedNamespaces::advice(review.ns);
    inject_check(review, own, objects.in(review.ns), guard.why_paused(review.ns));
    if (!review.warnings.empty()) manager.metrics().count(kSkipped, {{"namespace", review.ns}});
  };
}

}  // namespace muster::preflight
