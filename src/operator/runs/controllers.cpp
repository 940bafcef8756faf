#include "operator/runs/controllers.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/kubernetes/pod_set.h"
#include "operator/crd/definition.h"
#include "operator/crd/runs.h"
#include "operator/runs/publisher.h"
#include "operator/runs/runner.h"
#include "operator/runs/schedules.h"

namespace muster::runs {
namespace {

constexpr Duration kLookAgainSoon = std::chrono::milliseconds(500);

/// A run by its namespace and uid. A label that names the uid is then of no use from another namespace.
using RunId = kube::Key;

RunId id_of(const Doc& resource) { return {kube::key_of(resource).ns, kube::uid_of(resource)}; }

/// Of a Workflow or Job only its deletion matters, so its progress wakes nobody.
void trim_record(Doc& record) {
  const bool ended = crd::has_ended(record);
  record.erase("spec");
  record.set("status", Doc::object({{"ended", ended}}));
}

class RunControllers {
 public:
  RunControllers(kube::Manager& manager, RunSettings settings)
      : manager_(manager), nodes_(manager.nodes()), settings_(std::move(settings)) {
    for (const std::string& group : manager.settings().groups) {
      for (const char* kind : {"Certification", "WorkloadRun"}) {
        kube::Informer& informer = manager.informer(crd::kind_of(kind, group));
        informer.add_index("run", [](const Doc& resource) { return id_of(resource).text(); });
        const size_t source = sources_.size();
        kube::Controller& controller = manager.controller(
            informer.kind().plural + "." + group,
            [this, source](const kube::Key& key) { return reconcile_run(source, key); }, 2);
        sources_.push_back({&informer, &controller.watch(informer)});
      }
      for (const char* kind : {"Workflow", "Job"}) {
        kube::Informer& informer = manager.informer(crd::kind_of(kind, group), {}, trim_record);
        manager
            .controller(informer.kind().plural + "." + group,
                        [this, &informer](const kube::Key& key) { return reconcile_record(informer, key); })
            .watch(informer);
      }
    }
  }

 private:
  struct Source {
    kube::Informer* informer;
    kube::Controller* controller;
  };
  struct Active {
    size_t source;
    kube::Key key;
    std::unique_ptr<Runner> runner;
  };

  std::optional<Duration> reconcile_run(size_t source, const kube::Key& key) {
    const kube::Client& client = manager_.client();
    const kube::Kind& kind = sources_[source].informer->kind();
    const Doc resource = sources_[source].informer->find(key).value_or(Doc());
    const bool wanted = !resource.is_null() && !kube::is_deleting(resource);
    if (tend_runners(source, key, wanted ? resource : Doc()) || resource.is_null()) return std::nullopt;
    if (crd::is_scheduled(resource)) return std::nullopt;
    const bool is_settled =
        (!wanted || crd::has_ended(resource)) && !kube::has_finalizer(resource, kFinalizer);
    if (is_settled) return std::nullopt;
    if (!manager_.serves(key.ns)) return kube::ServedNamespaces::kRecheck;

    if (!wanted || crd::has_ended(resource)) {
      kubernetes::RunScope site = kubernetes::site_of(resource);
      site.compute_domains = kubernetes::has_compute_domains(client);
      if (!kubernetes::clear_away(client, site, nodes_).empty())
        return wanted ? 20 * kLookAgainSoon : kLookAgainSoon;
      // A run that has ended can then be deleted without an operator.
      client.set_finalizer(kind, key, kFinalizer, false);
      return std::nullopt;
    }
    if (!kube::has_finalizer(resource, kFinalizer)) {
      // The change brings it here again.
      client.modify(kind, key, [](Doc& current) {
        if (!crd::has_ended(current) && !kube::is_deleting(current) &&
            !kube::has_finalizer(current, kFinalizer))
          kube::at(current, {"metadata", "finalizers"}).push(kFinalizer);
      });
      return std::nullopt;
    }
    if (start_runner(source, resource)) return std::nullopt;
    if (!resource["status"].has("phase"))
      write_status(client, resource,
                   waiting_status("Queued", "it waits until one of the operator's other runs has ended"));
    return 4 * kLookAgainSoon;
  }

  /// Stops the runners under that key but `resource`'s, and forgets those that have returned. True if any is
  /// left, whose return will bring the key here again.
  bool tend_runners(size_t source, const kube::Key& key, const Doc& resource) {
    const std::scoped_lock lock(mutex_);
    bool any_left = false;
    std::erase_if(active_, [&](const auto& entry) {
      const auto& [id, active] = entry;
      if (active.source != source || active.key != key) return false;
      if (active.runner->has_returned()) return true;
      if (id != id_of(resource)) active.runner->request_stop();
      if (std::optional<Halt> halt = halt_asked_by(resource))
        active.runner->interventions().halt(std::move(*halt));
      any_left = true;
      return false;
    });
    return any_left;
  }

  /// False if there is no room. A run that has begun, or is only to be halted, always has some.
  bool start_runner(size_t source, const Doc& resource) {
    const std::scoped_lock lock(mutex_);
    if (active_.size() >= settings_.most_runs && !resource["status"].has("startTime") &&
        !halt_asked_by(resource))
      return false;
    const kube::Key key = kube::key_of(resource);
    const auto on_end = [controller = sources_[source].controller, key] { controller->enqueue(key); };
    active_[id_of(resource)] = {source, key,
                                std::make_unique<Runner>(manager_.client(), resource, nodes_, settings_,
                                                         manager_.stopping(), on_end)};
    return true;
  }

  std::optional<Duration> reconcile_record(const kube::Informer& informer, const kube::Key& key) {
    const std::optional<Doc> record = informer.find(key);
    if (!record) return std::nullopt;
    if (!manager_.serves(key.ns))
      return kube::has_finalizer(*record, kFinalizer) ? std::optional(kube::ServedNamespaces::kRecheck)
                                                      : std::nullopt;
    const RunId run{key.ns, (*record)["metadata"]["labels"][kubernetes::kRunLabel].text()};
    if (run.name.empty() && !(*record)["status"]["ended"].boolean()) {
      write_status(
          manager_.client(), *record,
          refused_status("NotPartOfARun",
                         "the operator makes these itself; create a Certification or a WorkloadRun"));
    }
    if (!kube::is_deleting(*record) || !kube::has_finalizer(*record, kFinalizer)) return std::nullopt;
    if (!may_have_pods(run)) {
      manager_.client().set_finalizer(informer.kind(), key, kFinalizer, false);
      return std::nullopt;
    }
    // The run's Runner takes the finalizer off once the work has stopped.
    const std::scoped_lock lock(mutex_);
    if (const auto active = active_.find(run); active != active_.end()) {
      kubernetes::Interventions& interventions = active->second.runner->interventions();
      if (informer.kind().name == "Job") {
        interventions.cancel((*record)["metadata"]["annotations"][kJobAnnotation].text(),
                             "its Job was deleted");
      } else {
        interventions.halt({Reason::kInterrupted, fmt::format("its Workflow {} was deleted", key.name)});
      }
    }
    return 2 * kLookAgainSoon;
  }

  bool may_have_pods(const RunId& run) const {
    return std::ranges::any_of(sources_, [&](const Source& source) {
      const std::vector<Doc> found = source.informer->find_by("run", run.text());
      return !found.empty() && kube::has_finalizer(found[0], kFinalizer);
    });
  }

  kube::Manager& manager_;
  kube::Informer& nodes_;
  RunSettings settings_;
  std::vector<Source> sources_;
  std::mutex mutex_;
  std::map<RunId, Active> active_;
};

}  // namespace

void add_controllers(kube::Manager& manager, RunSettings settings) {
  add_schedules(manager, settings.catalog);
  manager.keep<RunControllers>(manager, std::move(settings));
}

}  // namespace muster::runs
