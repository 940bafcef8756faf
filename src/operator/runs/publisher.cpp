#include "operator/runs/publisher.h"

#include <fmt/core.h>

#include "backends/kubernetes/blueprint.h"
#include "backends/kubernetes/kubernetes_backend.h"
#include "backends/kubernetes/write_queue.h"
#include "base/hostlist.h"
#include "base/logging/log.h"
#include "clients/kube/events.h"
#include "clients/kube/object.h"
#include "operator/crd/definition.h"
#include "operator/runs/settings.h"

namespace muster::runs {

void write_status(const kube::Client& client, const Doc& object, const ResourceStatus& status) {
  const std::string uid = kube::uid_of(object);
  std::string earlier;
  const std::optional<Doc> stored = client.modify(
      kube::kind_of(object), kube::key_of(object),
      [&](Doc& current) {
        earlier = current["status"]["phase"].text();
        if (uid.empty() || kube::uid_of(current) == uid) status.write_into(current, current_time());
      },
      "status");
  const std::string phase = stored ? (*stored)["status"]["phase"].text() : earlier;
  const bool good = phase == "Running" || phase == "Passed" || phase == "Pending" || phase == "Scheduled";
  if (phase == earlier || (good && object["kind"].text() == "Job")) return;
  kube::record_event(client, *stored, good ? kube::Severity::kNormal : kube::Severity::kWarning, phase,
                     status.fields["summary"].text());
}

Publisher::Publisher(kube::Client client, kubernetes::RunScope site)
    : client_(std::move(client)),
      site_(std::move(site)),
      group_(split(site_.owner["apiVersion"].text(), '/')[0]) {
  known_[{site_.owner["kind"].text(), kube::key_of(site_.owner).name}] = site_.owner;
  writer_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void Publisher::update(const Run& run, const Changes& changes, Time now) {
  const bool first = !verdict_;
  if (first || !changes.concluded_workflows.empty()) verdict_ = judge_run(run);
  // After a restart all is shown again, which writes only what was missed.
  for (size_t w = 0; first && w < run.workflows.size(); ++w) {
    show_workflow(run, w, false);
    for (size_t j = 0; j < run.workflows[w].jobs.size(); ++j) show_job(run, {w, j}, false);
  }
  for (const JobIndex index : changes.jobs) {
    show_job(run, index, false);
    stale_workflows_.insert(index.workflow);
  }
  stale_workflows_.insert(changes.concluded_workflows.begin(), changes.concluded_workflows.end());
  if (!first && (stale_workflows_.empty() || now < next_summary_)) return;
  // A large run lasts long, and its counts change at every step.
  next_summary_ = now + std::chrono::seconds(run.cluster.nodes().size() > 512 ? 5 : 1);
  for (const size_t index : std::exchange(stale_workflows_, {})) show_workflow(run, index, false);
  want({.object = site_.owner, .status = run_status(site_, run, *verdict_, nullptr)});
}

void Publisher::finish(const Run& run, const Verdict& verdict, const std::stop_token& stop) {
  verdict_ = verdict;
  for (const JobIndex index : std::set(shown_)) {
    if (!run.workflows[index.workflow].jobs[index.job].result) show_job(run, index, true);
  }
  for (size_t index = 0; index < run.workflows.size(); ++index) show_workflow(run, index, true);
  std::unique_lock lock(mutex_);
  if (!written_.wait(lock, stop, [&] { return wanted_.empty(); })) throw kubernetes::Abandoned();
}

void Publisher::show_workflow(const Run& run, size_t index, bool run_is_over) {
  const WorkflowSpec& spec = run.workflows[index].spec;
  Doc object = site_.new_object(crd::kind_of("Workflow", group_), site_.name_for(spec.name));
  object.set("spec", Doc::object({{"category", spec.category}, {"testScale", name_of(spec.scale)}}));
  kube::set_owner(object, site_.owner);
  want({.object = std::move(object), .status = workflow_status(run, index, *verdict_, run_is_over)});
}

void Publisher::show_job(const Run& run, JobIndex index, bool run_is_over) {
  const Workflow& workflow = run.workflows[index.workflow];
  const Job& job = workflow.jobs[index.job];
  if (job.attempts == 0 || workflow.spec.cohorts[job.trial.cohort].workload.launch == LaunchKind::kProbe)
    return;
  if (index.job >= kMostJobs && !shown_.contains(index)) {
    if (!job.result || job.passed() || failures_shown_[index.workflow] == kMostJobs) return;
    ++failures_shown_[index.workflow];
  }
  shown_.insert(index);
  Doc object = site_.new_object(crd::kind_of("Job", group_), site_.name_for(job.name));
  kube::at(object, {"metadata", "annotations", kJobAnnotation}) = job.name;
  Doc& spec = object.set("spec", Doc::object({{"nodes", brief_hostlist(job.trial.nodes)},
                                              {"nodeCount", job.trial.nodes.size()},
                                              {"round", job.round}}));
  if (!job.trial.purpose.empty()) spec.add("purpose", job.trial.purpose);
  want(
      {std::move(object), site_.name_for(workflow.spec.name), job_status(site_, workflow, job, run_is_over)});
}

void Publisher::want(Wanted wanted) {
  const kube::Key key{wanted.object["kind"].text(), kube::key_of(wanted.object).name};
  const std::scoped_lock lock(mutex_);
  wanted_[key] = std::make_shared<const Wanted>(std::move(wanted));
  // The run's own status does not wait behind those of its Jobs.
  queue_.add(key, key.ns == "Job" ? Duration() : -std::chrono::hours(1));
}

void Publisher::work(const std::stop_token& stop) {
  const kube::Client client = client_.until(stop);
  Time last_success = current_time();
  while (const std::optional<kube::Key> key = queue_.take(stop)) {
    std::unique_lock lock(mutex_);
    const auto found = wanted_.find(*key);
    const std::shared_ptr<const Wanted> wanted = found == wanted_.end() ? nullptr : found->second;
    lock.unlock();
    bool again = false;
    try {
      if (wanted) write(client, *wanted);
      last_success = current_time();
    } catch (const kube::ApiError& error) {
      if (stop.stop_requested()) return;
      if (error.transient()) last_success = current_time();
      again = kubernetes::may_pass(error, last_success);
      if (!again) log_warning(fmt::format("cannot write the {} {}: {}", key->ns, key->name, error.what()));
    }
    lock.lock();
    if (wanted && !again && wanted_[*key] == wanted) wanted_.erase(*key);
    queue_.done(*key, again);
    written_.notify_all();
  }
}

void Publisher::write(const kube::Client& client, Wanted wanted) {
  Doc& object = wanted.object;
  const kube::Kind kind = kube::kind_of(object);
  const kube::Key key = kube::key_of(object);
  const bool ended = wanted.status.fields.has("result");
  Doc& known = known_[{kind.name, key.name}];
  if (known.is_null()) {
    if (!wanted.workflow.empty()) {
      const Doc& workflow = known_[{"Workflow", wanted.workflow}];
      kube::set_owner(object, workflow.is_null() ? site_.owner : workflow);
    }
    if (!ended) kube::at(object, {"metadata", "finalizers"}).push(kFinalizer);
    std::optional<Doc> stored = client.find(kind, key);
    if (!stored) stored = client.create_if_absent(kind, object);
    Doc identity = kube::new_object(kind, key);
    kube::at(identity, {"metadata", "uid"}) = kube::uid_of(stored ? *stored : client.get(kind, key));
    known = std::move(identity);
  }
  write_status(client, known, wanted.status);
  if (ended) client.set_finalizer(kind, key, kFinalizer, false);
}

}  // namespace muster::runs
