#include "run/engine/harness.h"

#include <fmt/core.h>

#include "base/hostlist.h"
#include "formats/doc/fields.h"
#include "model/cluster/inventory.h"
#include "model/manifest/manifest.h"
#include "run/engine/no_journal.h"
#include "run/plan/option_checks.h"
#include "run/plan/resolve.h"
#include "run/report/json.h"
#include "run/report/text.h"
#include "support/refusal.h"

namespace muster::test {

Script measuring(double bus_bandwidth, std::map<std::string, Behaviour> others) {
  return [bus_bandwidth, others = std::move(others)](const Launch& launch) {
    for (const std::string& node : launch.nodes) {
      if (others.contains(node)) return others.at(node);
    }
    return Behaviour{nccl_output(bus_bandwidth)};
  };
}

void ScriptedBackend::start(const Launch& launch) {
  launches.push_back(launch);
  const Behaviour behaviour = script_(launch);
  running_[launch.job] = behaviour.ignores_stop;
  most_at_once = std::max(most_at_once, running_.size());
  const auto at = [&](Duration delay, Event event) {
    coming_.emplace(now_ + delay, std::pair(launch.job, std::move(event)));
  };
  for (const auto& [delay, text] : behaviour.early_output) at(delay, JobOutput{launch.job, text});
  for (const auto& [delay, event] : behaviour.other_events) at(delay, event);
  at(behaviour.takes.value_or(0s), JobOutput{launch.job, behaviour.output});
  if (behaviour.takes)
    at(*behaviour.takes,
       JobEnded{launch.job, behaviour.end.value_or(JobEnd{.status = {behaviour.exit_code}})});
}

void ScriptedBackend::stop(const std::string& job) {
  if (running_.at(job)) return;
  std::erase_if(coming_, [&](const auto& entry) { return entry.second.first == job; });
  coming_.emplace(now_ + 1s, std::pair(job, JobEnded{job, {.status = {.signal = 15}}}));
}

std::vector<Event> ScriptedBackend::wait(Time until) {
  now_ = coming_.empty() ? until : std::min(until, coming_.begin()->first);
  std::vector<Event> events;
  while (!coming_.empty() && coming_.begin()->first <= now_) {
    auto [job, event] = std::move(coming_.extract(coming_.begin()).mapped());
    if (std::holds_alternative<JobEnded>(event)) running_.erase(job);
    events.push_back(std::move(event));
  }
  return events;
}

Run plan(const std::string& manifest, const std::string& inventory) {
  static const Catalog catalog = Catalog::load();
  const Certification certification =
      read_manifest(manifest.starts_with('{') ? "spec: " + manifest : manifest, "cert.yaml");
  Run run{.header = {.id = "1",
                     .name = certification.name,
                     .deadline = certification.deadline,
                     .warnings = check_options(certification, catalog, false)},
          .cluster = read_inventory(inventory, "nodes")};
  for (WorkflowSpec& spec : resolve_workflows(certification, catalog, run.cluster, false))
    run.workflows.push_back({std::move(spec)});
  return run;
}

std::string all_reduce(const std::string& options) {
  return fmt::format("{{categories: [{{domain: communication, variant: nccl-all-reduce}}], {}}}", options);
}

Strings Result::findings() const {
  Strings lines;
  for (const Doc& finding : report["findings"].items()) {
    const std::string device = finding["device"].text();
    lines.push_back(fmt::format("{} {}{}", finding["name"].text(), device.empty() ? "" : device + " ",
                                finding["reason"].text()));
  }
  return lines;
}

Strings Result::untested() const {
  std::map<std::string, Strings> by_reason;
  for (const Doc& node : report["untested"].items())
    by_reason[node["reason"].text()].push_back(node["name"].text());
  Strings lines;
  for (const auto& [reason, nodes] : by_reason)
    lines.push_back(fmt::format("{} {}", compress_hostlist(nodes), reason));
  return lines;
}

Strings Result::warnings() const { return from_doc<Strings>(report["warnings"]); }

Result carry_out(Run run, Script script, Journal* journal) {
  ScriptedBackend backend(std::move(script));
  return carry_out(std::move(run), backend, journal);
}

Result carry_out(Run run, ScriptedBackend& backend, Journal* journal) {
  NoJournal nowhere;
  Result result{.run = drive(std::move(run), backend, journal != nullptr ? *journal : nowhere,
                             [](const Run&, const Changes&, Time) {})};
  const Report report = make_report(result.run, false, [](const Job&) { return ""; });
  result.report = report_as_json(report);
  result.text = report_as_text(report, false);
  std::set<std::string> follow_ups;
  for (const Workflow& workflow : result.run.workflows) {
    for (const Job& job : workflow.jobs) {
      if (!job.trial.purpose.empty() && workflow.spec.scale != Scale::kDiagnose) follow_ups.insert(job.name);
    }
  }
  result.all_launches = backend.launches;
  for (const Launch& launch : backend.launches) {
    if (follow_ups.contains(launch.job)) continue;
    result.launches.push_back(launch);
    result.groups.push_back(compress_hostlist(launch.nodes));
  }
  result.most_at_once = backend.most_at_once;
  return result;
}

Result certify(const std::string& manifest, const std::string& inventory, Script script) {
  return carry_out(plan(manifest, inventory), std::move(script));
}

std::string refusal_of(const std::string& manifest) {
  return refusal([&] { plan(manifest, "n[1-4] gpus=8"); });
}

}  // namespace muster::test
