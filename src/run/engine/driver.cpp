#include "run/engine/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/poller.h"
#include "model/cluster/kubernetes_nodes.h"
#include "run/engine/engine.h"
#include "run/engine/redactor.h"

namespace muster {
namespace {

void start_watching_nodes(Run& run, Backend& backend, std::vector<Event>& events) {
  if (std::ranges::all_of(run.workflows,
                          [](const Workflow& workflow) { return workflow.spec.node_health.empty(); }))
    return;
  for (const Node& node : run.cluster.nodes())
    events.emplace_back(NodeObserved{node.name, to_node_object(node)});
  const std::string warning =
      "nodeHealthMonitor sees the nodes only as they were at the start: no file of Node objects is there to "
      "watch";
  if (backend.watch_nodes()) {
    for (Event& event : backend.wait(backend.now())) events.push_back(std::move(event));
  } else if (!contains(run.status.warnings, warning)) {
    run.status.warnings.push_back(warning);
  }
}

/// A backend's messages may quote a launcher, a scheduler or a pod's last words.
void redact_message(Event& event, const Redactor& redactor) {
  std::string* message = nullptr;
  if (auto* ended = std::get_if<JobEnded>(&event)) message = &ended->end.message;
  if (auto* blocked = std::get_if<JobBlocked>(&event)) message = &blocked->message;
  if (auto* lost = std::get_if<NodeLost>(&event)) message = &lost->message;
  if (auto* halted = std::get_if<RunHalted>(&event)) message = &halted->halt.message;
  if (message != nullptr && !message->empty()) *message = redactor.redact_excerpt(*message);
}

}  // namespace

Run drive(Run run, Backend& backend, Journal& journal, const RunObserver& observer,
          std::vector<Event> first_events) {
  constexpr Duration kLongestWait = std::chrono::milliseconds(500);
  std::vector<Event> events = std::move(first_events);
  start_watching_nodes(run, backend, events);
  const Redactor redactor(run);
  Engine engine(std::move(run), backend.now(),
                backend.reattaches() ? Engine::Resumption::kReattach : Engine::Resumption::kRelaunch,
                redactor);
  std::string journal_fault;
  std::set<size_t> unstored_conclusions;
  const auto record = [&](const Run& state, const Changes& changes) {
    try {
      if (journal_fault.empty() && !changes.empty()) journal.record(state, changes);
    } catch (const CouldNotTest& error) {
      journal_fault = error.what();
    }
    if (!journal_fault.empty())
      unstored_conclusions.insert(changes.concluded_workflows.begin(), changes.concluded_workflows.end());
  };
  while (true) {
    if (const int signal = interrupt_signal(); signal != 0 && !backend.reattaches()) {
      engine.halt(
          {Reason::kInterrupted, fmt::format("the run was interrupted (SIG{})", sigabbrev_np(signal))});
    }
    for (Event& event : events) {
      redact_message(event, redactor);
      if (const auto* output = std::get_if<JobOutput>(&event)) journal.append_log(output->job, output->text);
    }
    const Actions actions = engine.step(backend.now(), std::exchange(events, {}));
    record(engine.run(), actions.changes);
    if (!journal_fault.empty()) engine.halt({Reason::kInterrupted, journal_fault});
    for (const Launch& launch : actions.launches) {
      if (journal_fault.empty()) {
        backend.start(launch);
      } else {
        events.emplace_back(
            JobEnded{launch.job, {.kind = JobEnd::Kind::kNotLaunched, .message = journal_fault}});
      }
    }
    for (const std::string& job : actions.stops) backend.stop(job);
    observer(engine.run(), actions.changes, backend.now());
    if (engine.finished()) break;
    // A simulator's clock jumps from one event to the next, and nobody watches it tick.
    const Time until = backend.simulated() ? engine.next_alarm()
                                           : std::min(engine.next_alarm(), backend.now() + kLongestWait);
    if (events.empty()) events = backend.wait(until);
  }
  run = std::move(engine).take_run();
  // What was not stored has not ended: a later report would deny the pass, and resuming does the work again.
  for (const size_t workflow : unstored_conclusions) run.workflows[workflow].conclusion.reset();
  const Strings leftovers = backend.close();
  for (const std::string& leftover : leftovers) run.status.warnings.push_back(redactor.redact(leftover));
  record(run, {.status = !leftovers.empty()});
  // The run may have halted for another reason first.
  if (!journal_fault.empty() && run.status.halt.value_or(Halt()).message != journal_fault)
    run.status.warnings.push_back("the run's end was not stored: " + journal_fault);
  return run;
}

void plan_ahead(Run& run) {
  const std::set<std::string> none_lost;
  int round = 0;
  for (Workflow& workflow : run.workflows) {
    const auto planner = make_planner(workflow.spec, run.cluster);
    do {
      std::vector<Trial> trials = planner->next_round({workflow.jobs, none_lost});
      if (trials.empty()) {
        workflow.conclusion.emplace();
        break;
      }
      for (Job& job : make_jobs(workflow.spec, ++round, std::move(trials))) {
        job.result = {.outcome = Outcome::kPassed, .reason = Reason::kPassed, .workload_succeeded = true};
        workflow.jobs.push_back(std::move(job));
      }
    } while (planner->foreseeable());
  }
}

}  // namespace muster
