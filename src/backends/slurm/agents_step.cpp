#include "backends/slurm/agents_step.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/common/probe_files.h"
#include "backends/slurm/step_specs.h"
#include "base/error.h"
#include "clients/slurm/jobs.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStartingPatience = 60s;
/// A node may first have to import the image.
constexpr Duration kContainerPatience = 30min;

}  // namespace

int AgentsStep::listen() {
  // Where a firewall guards the login nodes, compute nodes reach the ports that srun uses.
  const std::string range = client_.config()["SrunPortRange"];
  const auto ends = split(range, '-');
  const int64_t first = parse_int(ends.front()).value_or(0);
  for (int64_t port = std::max(first, parse_int(ends.back()).value_or(0));; --port) {
    // The first takes both kinds of address, where the machine has IPv6.
    for (const char* host : {"[::]", "0.0.0.0"}) {
      try {
        const std::string address = session_.listen(host, static_cast<int>(port));
        return static_cast<int>(*parse_int(address.substr(address.rfind(':') + 1)));
      } catch (const CouldNotTest&) {
        if (port == first && host[0] == '0') throw;
      }
    }
  }
}

void AgentsStep::start(const StepJob& job, Strings nodes, const Turn& turn) {
  const std::string archive = pack_probe(config_.probe_dir);
  const int port = listen();
  for (const std::string& node : nodes) session_.expect(node);
  while (!nodes.empty()) {
    step_.emplace(agents_step(config_, job, nodes, session_.secret(), archive, port));
    const auto failures = await_tasks(nodes, turn);
    if (failures.empty()) break;
    step_->stop();
    while (!step_->status()) turn(Time::max());
    // Slurm takes a node that it has given up out of the job, and refuses a step that names it.
    const auto now = slurm::find_job(client_, job.id);
    if (!now || !now->running()) throw CouldNotTest("Slurm took job {} away", job.id);
    const std::set<std::string> held(now->nodes.begin(), now->nodes.end());
    std::erase_if(nodes, [&](const std::string& node) {
      const auto failure = failures.find(node);
      if (failure == failures.end() && held.contains(node)) return false;
      session_.lose(node, failure == failures.end() ? "Slurm took it out of the job"
                                                    : "its agent did not start: " + failure->second);
      return true;
    });
  }
  const auto awaited = [&](const std::string& node) {
    return running_.contains(node) && !session_.is_ready(node);
  };
  while (std::ranges::any_of(nodes, awaited)) {
    const Time limit = step_->last_progress() + kStartingPatience;
    if (current_time() < limit) {
      turn(limit);
      continue;
    }
    for (const std::string& node : nodes) {
      if (awaited(node))
        session_.lose(node, "its agent did not call within " + format_duration(kStartingPatience));
    }
    return;
  }
}

std::map<std::string, std::string> AgentsStep::await_tasks(const Strings& nodes, const Turn& turn) {
  const Duration patience = config_.slurm.patience +
                            (config_.slurm.container_image.empty() ? kStartingPatience : kContainerPatience);
  const auto begun = [&](const std::string& node) { return step_->has_begun_on(node); };
  std::map<std::string, std::string> failures;
  const auto accounted = [&](const std::string& node) { return begun(node) || failures.contains(node); };
  while (!std::ranges::all_of(nodes, accounted) && !step_->status() &&
         current_time() < step_->last_progress() + patience) {
    turn(step_->last_progress() + patience);
    failures = step_->failed_launches();
  }
  if (step_->all_begun()) {
    running_.insert(nodes.begin(), nodes.end());
    collect();
    return {};
  }
  if (!failures.empty() && failures.size() < nodes.size()) return failures;
  const std::string said = slurm::complaint_in(step_->errors());
  if (std::ranges::none_of(nodes, begun))
    throw CouldNotTest("srun started no agent: " +
                       (said.empty() ? "no answer in " + format_duration(patience) : said));
  for (const std::string& node : nodes) {
    if (!begun(node)) failures[node] = said.empty() ? "Slurm did not start its task" : said;
  }
  return failures;
}

void AgentsStep::watch(Poller& poller) {
  if (step_) step_->watch(poller);
  if (step_ && step_->status() && !running_.empty()) poller.wake_by(Time());
}

void AgentsStep::collect() {
  if (running_.empty()) return;
  step_->take_output();
  const auto lose = [&](const std::string& node, const std::string& cause) {
    session_.lose(
        node, fmt::format("its agent {}: {}", session_.is_ready(node) ? "was lost" : "did not start", cause));
  };
  for (const slurm::TaskReport& report : step_->take_reports()) {
    if (!report.status || running_.erase(report.node) == 0) continue;
    lose(report.node,
         report.said.empty() ? fmt::format("it exited with status {}", *report.status) : report.said);
  }
  if (!step_->status()) return;
  const std::string said = slurm::complaint_in(step_->errors());
  for (const std::string& node : std::exchange(running_, {}))
    lose(node, said.empty() ? "srun " + step_->status()->describe() : said);
}

Strings AgentsStep::dismiss(const Turn& turn) {
  Strings asked(running_.begin(), running_.end());
  std::erase_if(asked, [&](const std::string& node) { return !session_.is_ready(node); });
  session_.dismiss();
  const auto stays = [&](const std::string& node) { return running_.contains(node); };
  const Time limit = current_time() + 15s;
  while (current_time() < limit && std::ranges::any_of(asked, stays)) turn(limit);
  // srun would wait for ever for a dead node's task.
  while (current_time() < limit && step_ && !step_->status() && running_.empty()) turn(limit);
  std::erase_if(asked, std::not_fn(stays));
  return asked;
}

std::string AgentsStep::close() {
  std::string id = step_ && (!step_->status() || step_->abandoned()) ? step_->id() : "";
  step_.reset();
  running_.clear();
  return id;
}

}  // namespace muster
