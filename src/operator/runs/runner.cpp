#include "operator/runs/runner.h"

#include <fmt/core.h>

#include "backends/common/counting.h"
#include "backends/kubernetes/blueprint.h"
#include "backends/kubernetes/rights.h"
#include "base/logging/log.h"
#include "clients/kube/backoff.h"
#include "clients/kube/events.h"
#include "clients/kube/object.h"
#include "features/explain/workload_runs.h"
#include "features/nvlink/feed/adviser.h"
#include "operator/crd/runs.h"
#include "operator/runs/gang_check.h"
#include "operator/runs/kept_logs.h"
#include "operator/runs/namespace_history.h"
#include "operator/runs/object_journal.h"
#include "operator/runs/planning.h"
#include "operator/runs/publisher.h"
#include "operator/runs/status_parts.h"
#include "run/prepare/finish.h"

namespace muster::runs {
namespace {

std::string title_of(const Doc& resource) {
  return resource["kind"].text() + " " + kube::key_of(resource).text();
}

/// Why a run that threw `error` can never go on; empty if another try may succeed.
std::string refusal_reason(const std::exception& error) {
  if (dynamic_cast<const InvalidInput*>(&error) != nullptr) return "InvalidSpec";
  if (dynamic_cast<const kubernetes::Forbidden*>(&error) != nullptr) return "Forbidden";
  const bool obstacle = dynamic_cast<const CouldNotTest*>(&error) != nullptr;
  return obstacle && dynamic_cast<const kube::ApiError*>(&error) == nullptr ? "CouldNotTest" : "";
}

Strings explanations_of(const kube::Client& client, const kubernetes::RunScope& site, const Run& run) {
  try {
    return explain::explain_failed_jobs(run, read_kept_logs(client, site, run));
  } catch (const InvalidInput&) {
    // The namespace's users can change a kept log, which must not cost the verdict.
    return {};
  }
}

}  // namespace

std::optional<Halt> halt_asked_by(const Doc& resource) {
  const Doc* why = resource["metadata"]["annotations"].find(kStopAnnotation);
  if (why == nullptr) return std::nullopt;
  return Halt{Reason::kInterrupted,
              "the run was stopped" + (why->text().empty() ? "" : ": " + why->text().substr(0, 200))};
}

Runner::Runner(kube::Client client, const Doc& resource, kube::Informer& nodes, const RunSettings& settings,
               const std::stop_token& stop, std::function<void()> on_end)
    : client_(std::move(client)),
      identity_(kubernetes::site_of(resource).owner),
      nodes_(nodes),
      settings_(settings),
      thread_([this, on_end = std::move(on_end)](const std::stop_token& own_stop) {
        try {
          carry_out(own_stop);
        } catch (const std::exception& error) {
          report_failure(error, own_stop);
        }
        returned_ = true;
        on_end();
      }),
      with_operator_(stop, [this] { request_stop(); }) {}

void Runner::carry_out(const std::stop_token& stop) {
  const kube::Client client = client_.until(stop);
  // The copy that set this off may be older than the status that another Runner wrote.
  const Doc resource = client.find(kube::kind_of(identity_), kube::key_of(identity_)).value_or(Doc());
  if (kube::uid_of(resource) != kube::uid_of(identity_) || crd::has_ended(resource) ||
      kube::is_deleting(resource))
    return;
  const kubernetes::RunScope site = survey_site(client, resource, settings_);
  const std::string secret = journal_key(client);
  JournalReader reader(site, secret);
  try {
    reader.read(client);
  } catch (const InvalidInput& error) {
    throw CouldNotTest(error.what());
  }
  ObjectJournal journal(client, site, secret, reader.end(), stop);
  const bool is_new = !reader.run();
  // Planning afresh would run everything a second time.
  if (is_new && resource["status"].has("startTime")) throw CouldNotTest("its journal has been deleted");
  const NamespaceHistory history(client, resource, secret);
  Run run = is_new ? plan_run(client, resource, site, nodes_, settings_, history) : std::move(*reader.run());
  if (is_new) journal.begin(run);
  if (!run.status.halt && !run.status.ended) run.status.halt = halt_asked_by(resource);
  log_info(fmt::format("{}: {}", title_of(resource), is_new ? "begins" : "goes on"));

  std::unique_ptr<Backend> backend;
  try {
    backend = kubernetes::make_kubernetes_backend(client, site, nodes_, nodes_of(run), interventions_, stop);
    if (const Doc& counters = run.header.backend_config[kCountersKey];
        counters.is_null() || counters.boolean())
      backend =
          with_counters(std::move(backend), counters.is_null() ? Counted::kProbeJobs : Counted::kEveryJob);
    backend = conformance::with_checks(std::move(backend), gang_checker(client, site));
  } catch (const CouldNotTest& error) {
    throw std::runtime_error(error.what());
  }
  Publisher publisher(client, site);
  const auto fabric = nvlink::adviser_for(run.header);
  run = finish_run(
      std::move(run), *backend, journal, history, fabric.get(),
      [&](const Run& state, const Changes& changes, Time now) { publisher.update(state, changes, now); });
  backend.reset();
  conclude(client, site, run, publisher, stop);
}

void Runner::conclude(const kube::Client& client, const kubernetes::RunScope& site, const Run& run,
                      Publisher& publisher, const std::stop_token& stop) const {
  constexpr size_t kMostEvents = 10;
  Report report = make_report(run, false, [](const Job&) { return ""; });
  if (identity_["kind"].text() == "WorkloadRun") {
    const Strings explained = explanations_of(client, site, run);
    report.next_steps.insert(report.next_steps.begin(), explained.begin(), explained.end());
  }
  publisher.finish(run, report.verdict, stop);
  ResourceStatus status = run_status(site, run, report.verdict, &report);
  // A WorkloadRun's creator decides what fails, and must not be able to take nodes out of service.
  if (settings_.hand_off && identity_["kind"].text() == "Certification")
    status.fields = hand_off(client, run, report.verdict, status, stop);
  const auto& findings = status.fields["findings"].items();
  for (size_t i = 0; i < std::min(findings.size(), kMostEvents) && findings[i]["convicted"].boolean(); ++i) {
    const Doc& finding = findings[i];
    kube::record_event(
        client, identity_, kube::Severity::kWarning, finding["reason"].text(),
        fmt::format("{} {}: {}", finding["kind"].text(), finding["name"].text(), finding["message"].text()));
  }
  write_status(client, identity_, status);
  log_info(fmt::format("{}: {}", title_of(identity_), status.fields["summary"].text()));
}

Doc Runner::hand_off(const kube::Client& client, const Run& run, const Verdict& verdict,
                     const ResourceStatus& status, const std::stop_token& stop) const {
  const Time limit = current_time() + settings_.hand_off_patience;
  for (kube::Backoff backoff(std::chrono::seconds(1), std::chrono::seconds(15));;) {
    // This throws while the API server is away, and the next Runner then starts the time limit afresh.
    Doc certification = client.get(kube::kind_of(identity_), kube::key_of(identity_));
    status.write_into(certification, current_time());
    try {
      settings_.hand_off(run, verdict, certification);
      return certification["status"];
    } catch (const std::runtime_error& error) {
      if (stop.stop_requested()) throw kubernetes::Abandoned();
      const std::string trouble =
          bounded(fmt::format("the result was not handed off in full: {}", error.what()));
      const bool last = current_time() >= limit;
      log_warning(fmt::format("{}: {}", title_of(identity_), trouble));
      kube::record_event(client, identity_, kube::Severity::kWarning, last ? "HandOffFailed" : "Retrying",
                         trouble);
      if (last) {
        kube::at(certification, {"status", "warnings"}).push(trouble);
        return certification["status"];
      }
    }
    if (!kube::pause_for(backoff.next(), stop)) throw kubernetes::Abandoned();
  }
}

void Runner::report_failure(const std::exception& error, const std::stop_token& stop) const {
  if (stop.stop_requested()) return;
  log_warning(fmt::format("{}: {}", title_of(identity_), error.what()));
  const std::string reason = refusal_reason(error);
  const kube::Client client = client_.until(stop);
  try {
    if (!reason.empty()) return write_status(client, identity_, refused_status(reason, error.what()));
    kube::record_event(client, identity_, kube::Severity::kWarning, "Retrying", error.what());
  } catch (const kube::ApiError& second) {
    log_warning(fmt::format("{}: cannot write its status: {}", title_of(identity_), second.what()));
  }
  kube::pause_for(std::chrono::seconds(3), stop);
}

}  // namespace muster::runs
