#include "run/engine/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <unordered_set>
#include <utility>

#include "base/probe_tests.h"

namespace muster {

std::vector<Job> make_jobs(const WorkflowSpec& workflow, int round, std::vector<Trial> trials) {
  std::unordered_set<std::string> used;
  std::vector<Job> jobs;
  jobs.reserve(trials.size());
  int number = 0;
  for (Trial& trial : trials) {
    if (std::ranges::any_of(trial.nodes, [&](const std::string& node) { return used.contains(node); })) {
      assert(traits_of(workflow).overlaps_rounds && "the groups of a round share no node");
      used.clear();
      number = 0;
      ++round;
    }
    used.insert(trial.nodes.begin(), trial.nodes.end());
    jobs.push_back({.name = fmt::format("{}-r{}-g{}", workflow.name, round, ++number),
                    .round = round,
                    .trial = std::move(trial)});
  }
  return jobs;
}

JobShape shape_of(const Trial& trial) {
  return {trial.nodes.size(), trial.mnnvl,   trial.duration, trial.test,  trial.brief,
          trial.ring,         trial.adapter, trial.settle,   trial.cycles};
}

Engine::Engine(Run run, Time now, Resumption resumption, Redactor redactor)
    : run_(std::move(run)), redactor_(std::move(redactor)), node_count_(nodes_of(run_).size()) {
  const bool relaunch = resumption == Resumption::kRelaunch;
  if (run_.header.deadline) deadline_ = (relaunch ? now : run_.header.started) + *run_.header.deadline;
  if (relaunch) reopen();
  for (const Loss& loss : run_.status.losses) lost_nodes_.insert(loss.node);
  for (const Workflow& stored : run_.workflows) {
    if (!stored.jobs.empty()) round_ = std::max(round_, stored.jobs.back().round);
  }
  while (current_ < run_.workflows.size() && workflow().conclusion) ++current_;
  enter_workflow();
  reattach(now);
}

void Engine::reattach(Time now) {
  std::erase_if(pending_, [&](size_t index) {
    Job& job = workflow().jobs[index];
    // An agent ends its test when it loses muster, so that one needs another attempt.
    if (workflow().spec.cohorts[job.trial.cohort].workload.launch == LaunchKind::kProbe) job.flight.reset();
    if (!job.flight) return false;
    track({current_, index}, now).resume(*job.flight);
    launch(job, true);
    if (job.flight->stop) stop_job(job.name, *job.flight->stop, now);
    return true;
  });
}

void Engine::reopen() {
  // Nodes that were lost together get another chance, since that said nothing about them.
  const std::vector<bool> shared = shared_losses(run_);
  std::vector<Loss> losses;
  for (size_t i = 0; i < shared.size(); ++i) {
    if (shared[i]) continue;
    losses.push_back(run_.status.losses[i]);
    lost_nodes_.insert(losses.back().node);
  }
  run_.status = {.losses = std::move(losses), .warnings = run_.status.warnings};
  actions_.changes.status = true;

  const auto cut_short = [&](const JobResult& result) {
    const auto still_lost = [&](const Culprit& culprit) { return lost_nodes_.contains(culprit.node); };
    return is_cut_short(result.reason) ||
           (result.reason == Reason::kAgentLost && std::ranges::none_of(result.culprits, still_lost));
  };
  for (size_t w = 0; w < run_.workflows.size(); ++w) {
    std::vector<Job>& jobs = run_.workflows[w].jobs;
    for (size_t j = 0; j < jobs.size(); ++j) {
      jobs[j].flight.reset();
      const bool planned_last = traits_of(run_.workflows[w].spec).overlaps_rounds
                                    ? jobs[j].trial.iteration == jobs.back().trial.iteration
                                    : jobs[j].round == jobs.back().round;
      const bool in_open_round = !run_.workflows[w].conclusion && planned_last;
      if (!in_open_round || !jobs[j].result || !cut_short(*jobs[j].result)) continue;
      jobs[j].result.reset();
      actions_.changes.jobs.insert({w, j});
    }
  }
}

Actions Engine::step(Time now, std::vector<Event> events) {
  for (Event& event : events) std::visit([&](auto& happened) { handle(happened, now); }, event);
  check_clocks(now);
  if (!run_.status.halt) {
    advance();
    launch_pending(now);
  }
  if (!finished() && running_.empty() && (run_.status.halt || current_ == run_.workflows.size())) {
    if (current_ < run_.workflows.size()) close_round();
    run_.status.ended = now;
    actions_.changes.status = true;
  }
  return std::exchange(actions_, {});
}

void Engine::halt(Halt halt) {
  if (run_.status.halt) return;
  run_.status.halt = std::move(halt);
  actions_.changes.status = true;
}

Time Engine::next_alarm() const {
  Time alarm = run_.status.halt ? Time::max() : std::min(deadline_, next_straggler_);
  for (const auto& [name, job] : running_) alarm = std::min(alarm, job.alarm());
  return alarm;
}

void Engine::handle(JobCreated& event, Time /*now*/) {
  const auto running = running_.find(event.job);
  if (running != running_.end() && !std::exchange(job_at(running->second.index()).flight->created, true))
    actions_.changes.jobs.insert(running->second.index());
}

void Engine::handle(JobOutput& event, Time now) {
  const auto running = running_.find(event.job);
  if (running == running_.end()) return;
  running->second.feed(event.text, now);
  if (running->second.has_checkpoint() &&
      !std::exchange(job_at(running->second.index()).flight->checkpointed, true))
    actions_.changes.jobs.insert(running->second.index());
}

void Engine::handle(JobBlocked& event, Time now) {
  const auto running = running_.find(event.job);
  if (running == running_.end()) return;
  running->second.block(event.message, now);
  std::string& blocked = job_at(running->second.index()).flight->blocked;
  if (event.routine) event.message.clear();
  if (std::exchange(blocked, event.message) != event.message)
    actions_.changes.jobs.insert(running->second.index());
}

void Engine::handle(JobEnded& event, Time now) {
  const auto running = running_.find(event.job);
  if (running == running_.end()) return;
  const JobIndex index = running->second.index();
  Job& job = job_at(index);
  actions_.changes.jobs.insert(index);
  if (!run_.status.halt && running->second.restart(event.end, now)) {
    job.flight = Flight{.started = job.flight->started, .restarts = job.flight->restarts + 1};
    return launch(job);
  }
  // A queue that evicts it again and again is not going to let it finish.
  constexpr int kMostAttempts = 20;
  if (event.end.evicted && !run_.status.halt && !job.flight->stop && job.attempts < kMostAttempts) {
    running_.erase(running);
    job.flight = Flight{.started = now, .restarts = job.flight->restarts};
    RunningJob& again = track(index, now);
    if (job.flight->restarts > 0) again.resume(*job.flight);
    return launch(job);
  }
  job.flight.reset();
  job.result = running->second.finish(job.trial, event.end, now, redactor_);
  thresholds_[job.trial.cohort].apply(job.trial, *job.result, nullptr);
  if (planner_->times_out_by_peers() || job.trial.brief)
    pace_.note(job, workflow().spec.cohorts[job.trial.cohort]);
  if (job.result->workload_succeeded) longest_ = std::max(longest_, job.result->ended - job.result->started);
  running_.erase(running);
  if (!run_.status.halt && planner_->calls_off_followers(job)) call_off_followers(job);
}

void Engine::call_off_followers(const Job& ended) {
  const auto is_its = [&](const std::string& node) { return contains(ended.trial.nodes, node); };
  std::erase_if(pending_, [&](size_t index) {
    Job& job = workflow().jobs[index];
    if (std::ranges::none_of(job.trial.nodes, is_its)) return false;
    job.result = JobResult{.message = fmt::format("it was called off, since {} did not pass", ended.name),
                           .started = ended.result->ended,
                           .ended = ended.result->ended};
    actions_.changes.jobs.insert({current_, index});
    return true;
  });
}

void Engine::handle(NodeLost& event, Time now) {
  if (!lost_nodes_.insert(event.node).second) return;
  std::vector<Loss>& losses = run_.status.losses;
  losses.push_back({event.node, now, std::move(event.message), current_});
  actions_.changes.status = true;
  if (losses.size() * 2 > node_count_ && !run_.status.halt && lost_together(losses, node_count_).back()) {
    halt({Reason::kCommonCause,
          fmt::format("the agents of most nodes were lost together; the last: {}", losses.back().message)});
  }
}

void Engine::handle(NodeObserved& event, Time /*now*/) {
  health_.observe(event.node, event.object);
  health_changed_ = true;
}

void Engine::handle(RunHalted& event, Time now) {
  halt(std::move(event.halt));
  // The ends that follow in the same step are then no evidence.
  check_clocks(now);
}

void Engine::check_clocks(Time now) {
  if (now >= deadline_) {
    halt({Reason::kDeadlineExceeded,
          fmt::format("the run's deadline of {} passed", format_duration(*run_.header.deadline))});
  }
  Strings unstoppable;
  for (auto& [name, job] : running_) {
    if (job.unstoppable(now)) unstoppable.push_back(name);
    job.allow(pace_.allowance(job_at(job.index()).trial));
    std::optional<Stop> stop = job.overdue(now);
    if (!stop && health_changed_) stop = health_.check(job_at(job.index()).trial.nodes);
    if (const auto& halted = run_.status.halt; halted && !stop) {
      stop = Stop{halted->reason == Reason::kDeadlineExceeded ? halted->reason : Reason::kInterrupted,
                  halted->message};
    }
    if (stop) stop_job(name, std::move(*stop), now);
  }
  health_changed_ = false;
  for (const std::string& name : unstoppable) {
    run_.status.warnings.push_back(fmt::format(
        "job {} was told to stop but never confirmed it; its processes may still hold GPUs", name));
    actions_.changes.status = true;
    JobEnded given_up{.job = name};
    handle(given_up, now);
  }
}

void Engine::stop_job(const std::string& name, Stop stop, Time now) {
  RunningJob& running = running_.at(name);
  if (!running.begin_stop(stop, now)) return;
  job_at(running.index()).flight->stop = std::move(stop);
  actions_.changes.jobs.insert(running.index());
  actions_.stops.push_back(name);
}

void Engine::enter_workflow() {
  if (current_ == run_.workflows.size()) return;
  const WorkflowSpec& spec = workflow().spec;
  planner_ = make_planner(spec, run_.cluster);
  health_.set_expression(spec.node_health);
  commands_.clear();
  pace_ = {};
  longest_ = {};
  thresholds_.clear();
  readers_.clear();
  for (const Cohort& cohort : spec.cohorts) {
    thresholds_.emplace_back(cohort);
    readers_.emplace_back(cohort.workload);
  }
  for (size_t j = 0; j < workflow().jobs.size(); ++j) {
    const Job& job = workflow().jobs[j];
    if (!job.result) pending_.push_back(j);
    if (planner_->times_out_by_peers() || job.trial.brief) pace_.note(job, spec.cohorts[job.trial.cohort]);
  }
  first_open_round_ = pending_.empty() ? round_ : workflow().jobs[pending_.front()].round;
}

void Engine::advance() {
  while (running_.empty() && pending_.empty() && current_ < run_.workflows.size()) {
    close_round();
    std::vector<Job>& jobs = workflow().jobs;
    std::set<std::string> left_out = set_aside_in(run_, current_);
    left_out.insert(lost_nodes_.begin(), lost_nodes_.end());
    const Evidence evidence{jobs, left_out};
    auto next = planner_->advance(evidence);
    if (Conclusion* conclusion = std::get_if<Conclusion>(&next)) {
      workflow().conclusion = std::move(*conclusion);
      assert(workflow().conclusion->proven);
      actions_.changes.concluded_workflows.insert(current_++);
      enter_workflow();
      continue;
    }
    first_open_round_ = round_ + 1;
    for (Job& job : make_jobs(workflow().spec, first_open_round_, std::get<0>(std::move(next)))) {
      round_ = job.round;
      pending_.push_back(jobs.size());
      actions_.changes.jobs.insert({current_, jobs.size()});
      jobs.push_back(std::move(job));
    }
  }
}

/// Thresholds that compare groups can be applied only now that the round's figures are all in. A group that
/// had no peer in its own round is judged once it has.
void Engine::close_round() {
  if (std::ranges::none_of(thresholds_, &Thresholds::read_peers)) return;
  std::vector<Job>& jobs = workflow().jobs;
  const Peers peers(jobs);
  size_t open = jobs.size();
  while (open > 0 && jobs[open - 1].round >= std::min(first_open_round_, jobs.back().round)) --open;
  const Peers earlier(std::span<const Job>(jobs).first(open));
  const auto has_gained_peers = [&](const Job& job) {
    return job.passed() && job.result->workload_succeeded &&
           std::ranges::any_of(job.result->observation.figures, [&](const Figure& figure) {
             const Peers::Summary* before = earlier.find(job.trial, figure.metric);
             return before != nullptr && before->alone && !peers.find(job.trial, figure.metric)->alone;
           });
  };
  for (size_t j = 0; j < jobs.size(); ++j) {
    if (!jobs[j].result || (j < open && !has_gained_peers(jobs[j]))) continue;
    const std::string before = jobs[j].result->message;
    thresholds_[jobs[j].trial.cohort].apply(jobs[j].trial, *jobs[j].result, &peers);
    if (jobs[j].result->message != before) actions_.changes.jobs.insert({current_, j});
  }
}

RunningJob& Engine::track(JobIndex index, Time now) {
  const Job& job = job_at(index);
  RunningJob& running = running_
                            .try_emplace(job.name, index, workflow().spec.cohorts[job.trial.cohort],
                                         job.trial.test.empty() ? readers_[job.trial.cohort].make()
                                                                : make_output_reader(OutputFormat::kProbe),
                                         job.trial, now)
                            .first->second;
  running.allow(pace_.allowance(job.trial));
  return running;
}

/// An agent ends a kept probe before the probe's other tests, but knows nothing of other programs.
bool Engine::only_probes_follow() const {
  return std::ranges::all_of(std::span(run_.workflows).subspan(current_), [](const Workflow& later) {
    return std::ranges::all_of(later.spec.cohorts,
                               [](const Cohort& one) { return one.workload.launch == LaunchKind::kProbe; });
  });
}

void Engine::launch(Job& job, bool reattach) {
  const Cohort& cohort = workflow().spec.cohorts[job.trial.cohort];
  std::shared_ptr<const Command> own;
  auto& command = job.trial.orders ? own : commands_[{job.trial.cohort, shape_of(job.trial)}];
  if (!command) {
    Command made = make_command(cohort.workload, shape_of(job.trial));
    made.orders = job.trial.orders.value_or(Strings());
    if (job.trial.settle && cohort.workload.device != DeviceKind::kCpu && only_probes_follow())
      made.env.try_emplace(kKeepVariable, "1");
    command = std::make_shared<Command>(std::move(made));
  }
  if (!reattach) ++job.attempts;
  actions_.launches.push_back({job.name, job.round, job.trial.nodes, command, run_.header.id, &cohort,
                               job.attempts, reattach, job.flight->created});
}

void Engine::launch_pending(Time now) {
  // Where several rounds were planned at once, each node takes its jobs in order, so that like groups run
  // side by side and meet like traffic. A job that waits for a straggler gives up its turn on its other
  // nodes.
  const bool overlapping = first_open_round_ < round_ && !pending_.empty();
  std::unordered_set<std::string_view> taken;
  std::unordered_set<std::string_view> straggling;
  const auto take_nodes = [&](const Job& job) {
    const Strings& nodes = job.trial.nodes;
    if (std::ranges::any_of(nodes, [&](const std::string& node) { return straggling.contains(node); }))
      return false;
    const size_t before = taken.size();
    taken.insert(nodes.begin(), nodes.end());
    return taken.size() - before == nodes.size();
  };
  if (overlapping) {
    for (const auto& [name, running] : running_) {
      const Strings& nodes = job_at(running.index()).trial.nodes;
      (now >= running.straggles_from(longest_) ? straggling : taken).insert(nodes.begin(), nodes.end());
    }
  }
  for (auto next = pending_.begin();
       next != pending_.end() &&
       (workflow().spec.max_concurrent == 0 || std::ssize(running_) < workflow().spec.max_concurrent);) {
    const JobIndex index{current_, *next};
    Job& job = job_at(index);
    if (overlapping && !take_nodes(job)) {
      ++next;
      continue;
    }
    next = pending_.erase(next);
    actions_.changes.jobs.insert(index);
    job.flight = Flight{.started = now};
    track(index, now);
    launch(job);
    if (std::optional<Stop> stop = health_.check(job.trial.nodes)) stop_job(job.name, std::move(*stop), now);
  }
  next_straggler_ = Time::max();
  if (!overlapping) return;
  for (const auto& [name, running] : running_) {
    if (const Time from = running.straggles_from(longest_); from > now)
      next_straggler_ = std::min(next_straggler_, from);
  }
}

}  // namespace muster
