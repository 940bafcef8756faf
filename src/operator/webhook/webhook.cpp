#include "operator/webhook/webhook.h"

#include <fmt/core.h>

#include <array>
#include <thread>

#include "base/logging/log.h"
#include "clients/kube/backoff.h"
#include "operator/webhook/certificate_keeper.h"

namespace muster::webhook {
namespace {

constexpr kube::MetricName kReviews{"muster_admission_reviews_total",
                                    "Pods that the webhook was asked about"};
constexpr kube::MetricName kReviewTime{"muster_admission_review_seconds",
                                       "How long the webhook took to answer"};
/// An API server opens a connection for each pod that it admits at once, and keeps up to 25 idle for 90 s. It
/// never sends a review twice, so one that meets a closing connection lets its pod in unchanged.
constexpr HttpConnections kConnections{.threads = 256, .idle_limit = std::chrono::minutes(2)};
/// For the Service to stop sending reviews to a replica that is ending.
constexpr Duration kDrainTime = std::chrono::seconds(5);

HttpResponse respond(const std::map<std::string, Mutation>& mutations, kube::Metrics& metrics,
                     const HttpRequest& request) {
  constexpr std::string_view kPrefix = "/mutate/";
  const auto found =
      mutations.find(request.path.starts_with(kPrefix) ? request.path.substr(kPrefix.size()) : "");
  if (found == mutations.end() || request.method != "POST") return {404, "no such mutation\n"};
  const auto& [name, mutation] = *found;
  const auto start = std::chrono::steady_clock::now();
  HttpResponse response;
  std::string effect = "error";
  try {
    AdmissionResponse answer = answer_review(request.body, mutation);
    effect = std::array{"unchanged", "changed", "denied"}.at(static_cast<size_t>(answer.effect));
    response = {200, std::move(answer.body), "application/json"};
  } catch (const InvalidInput& error) {
    response = {400, error.what()};
  } catch (const std::exception& error) {
    // The configuration's failurePolicy decides what becomes of the pod.
    log_warning(fmt::format("the mutation {} failed: {}", name, error.what()));
    response = {500, error.what()};
  }
  metrics.count(kReviews, {{"mutation", name}, {"effect", effect}});
  metrics.observe(kReviewTime, {{"mutation", name}},
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return response;
}

/// Why it failed; empty if it did not.
std::string try_refresh(CertificateKeeper& keeper, const std::string& last_failure) {
  try {
    keeper.refresh();
    return "";
  } catch (const CouldNotTest& error) {
    if (error.what() != last_failure)
      log_warning(fmt::format("cannot keep the webhook's certificate: {}", error.what()));
    return error.what();
  }
}

}  // namespace

void serve_webhook(kube::Manager& manager, const WebhookSettings& settings,
                   std::map<std::string, Mutation> mutations) {
  auto& keeper =
      manager.keep<CertificateKeeper>(manager.client().with_patience(std::chrono::seconds(2)), settings.name);
  // Before the replica is ready, so that the Service sends no pod to one that the API server distrusts.
  const std::string first_failure = try_refresh(keeper, "");
  auto& server = manager.keep<HttpServer>(
      settings.listen,
      [&metrics = manager.metrics(), mutations = std::move(mutations)](const HttpRequest& request) {
        return respond(mutations, metrics, request);
      },
      [&keeper] { return keeper.identity(); }, kConnections);
  log_info(fmt::format("serving the webhook on port {}", server.port()));
  manager.before_stopping([&server] {
    server.drain();
    std::this_thread::sleep_for(kDrainTime);
  });
  manager.on_every_replica([&keeper, first_failure](const std::stop_token& stop) {
    for (std::string failure = first_failure;
         kube::pause_for(std::chrono::seconds(failure.empty() ? 10 : 1), stop);)
      failure = try_refresh(keeper, failure);
  });
}

}  // namespace muster::webhook
