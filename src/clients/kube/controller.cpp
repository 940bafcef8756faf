#include "clients/kube/controller.h"

#include <fmt/core.h>

#include "base/logging/log.h"
#include "clients/kube/object.h"

namespace muster::kube {
namespace {

constexpr MetricName kReconciles{"muster_reconcile_total", "Reconciliations, by controller and result"};
constexpr MetricName kReconcileTime{"muster_reconcile_duration_seconds", "How long a reconciliation took"};
constexpr MetricName kQueueDepth{"muster_workqueue_depth", "Objects that wait for a controller, due or not"};

}  // namespace

Controller::Controller(std::string name, Reconcile reconcile, int workers, Metrics& metrics)
    : name_(std::move(name)), reconcile_(std::move(reconcile)), workers_(workers), metrics_(metrics) {
  metrics_.add_gauges([this] {
    return std::vector<Gauge>{{kQueueDepth, {{"controller", name_}}, static_cast<double>(queue_.size())}};
  });
}

Controller& Controller::watch(Informer& informer) {
  return watch(informer, [](const Doc& object) { return std::vector{key_of(object)}; });
}

Controller& Controller::watch(Informer& informer,
                              std::function<std::vector<Key>(const Doc& object)> keys_of) {
  informer.subscribe([this, keys_of = std::move(keys_of)](const Doc& before, const Doc& after) {
    std::set<Key> keys;
    for (const Doc* object : {&before, &after}) {
      if (object->is_null()) continue;
      for (Key& key : keys_of(*object)) keys.insert(std::move(key));
    }
    for (const Key& key : keys) enqueue(key);
  });
  return *this;
}

void Controller::run(const std::stop_token& stop) {
  std::vector<std::jthread> others;
  for (int i = 1; i < workers_; ++i) others.emplace_back([&] { work(stop); });
  work(stop);
}

void Controller::work(const std::stop_token& stop) {
  while (const auto key = queue_.take(stop)) {
    const auto began = std::chrono::steady_clock::now();
    std::string_view result = "success";
    try {
      if (const auto again = reconcile_(*key)) queue_.add(*key, *again);
    } catch (const std::exception& error) {
      // A conflict only means that the copy which was read had aged.
      const auto* refusal = dynamic_cast<const ApiError*>(&error);
      result = refusal != nullptr && refusal->conflict() ? "conflict" : "error";
      if (result == "error" && !stop.stop_requested())
        log_warning(fmt::format("{} {}: {}", name_, key->text(), error.what()));
    }
    queue_.done(*key, result != "success");
    metrics_.count(kReconciles, {{"controller", name_}, {"result", std::string(result)}});
    metrics_.observe(kReconcileTime, {{"controller", name_}},
                     std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
}

}  // namespace muster::kube
