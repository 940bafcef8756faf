#include "features/preflight/slurm_step.h"

#include <fmt/core.h>
#include <netdb.h>

#include <algorithm>
#include <set>

#include "base/hostlist.h"
#include "base/random.h"
#include "features/preflight/rank_shares.h"
#include "formats/doc/fields.h"

namespace muster::preflight {
namespace {

/// "2(x3),1" is 2, 2, 2, 1.
std::vector<int> expand_task_counts(std::string_view text) {
  std::vector<int> counts;
  for (const std::string_view piece : split(text, ',')) {
    const size_t open = piece.find("(x");
    const int64_t count = parse_int(piece.substr(0, open)).value_or(0);
    const int64_t times = open == std::string_view::npos
                              ? 1
                              : parse_int(piece.substr(open + 2, piece.size() - open - 3)).value_or(0);
    if (count < 1 || count > 1024 || times < 1 || counts.size() + times > kMaxHostlistNames)
      throw InvalidInput("SLURM_STEP_TASKS_PER_NODE is '{}', not a list such as 1(x4)", printable(text));
    counts.insert(counts.end(), times, static_cast<int>(count));
  }
  return counts;
}

std::string name_of_task(const std::string& host, int64_t local) {
  return local == 0 ? host : fmt::format("{}+{}", host, local);
}

/// Nearest first. The address is the switches from the top, and then the node.
Strings switches_above(std::string_view address, std::string_view pattern) {
  const auto names = split(address, '.');
  const auto roles = split(pattern, '.');
  Strings switches;
  for (size_t i = std::min(names.size(), roles.size()); i-- > 0;) {
    if (roles[i] != "node" && !names[i].empty()) switches.emplace_back(names[i]);
  }
  return switches;
}

/// A node's name in Slurm need not be one that resolves.
std::string address_of_slurm_node(const std::string& node) {
  addrinfo* found = nullptr;
  if (getaddrinfo(node.c_str(), nullptr, nullptr, &found) == 0) {
    freeaddrinfo(found);
    return node;
  }
  if (!find_program("sinfo")) return node;
  const ProcessResult shown =
      run_process({.words = {"sinfo", "-ah", "-n", node, "-o", "%o"}}, std::chrono::seconds(20));
  const auto words = split_words(shown.output);
  return shown.status.ok() && !words.empty() ? std::string(words[0]) : node;
}

struct StepShape {
  Strings hosts;
  std::vector<int> tasks;
  /// For a step with one task on each node; 0 if each node holds a rank for each of its GPUs.
  int ranks_each = 0;

  bool one_task_each() const { return std::ranges::max(tasks) == 1; }

  /// Tasks that never arrived take the numbers that are left, in order.
  Roster roster(const Arrivals& arrivals) const {
    std::set<int> unclaimed;
    for (const int count : tasks) {
      for (int i = 0; i < count; ++i) unclaimed.insert(unclaimed.end(), static_cast<int>(unclaimed.size()));
    }
    Roster roster{.source = "the Slurm step's task layout"};
    for (size_t i = 0; i < hosts.size(); ++i) {
      GangMember& member = roster.members.emplace_back(GangMember{.name = hosts[i], .node = hosts[i]});
      for (int local = 0; local < tasks[i]; ++local) {
        const auto greeting = arrivals.greetings.find(name_of_task(hosts[i], local));
        const bool came = greeting != arrivals.greetings.end();
        member.ranks.push_back(came ? static_cast<int>(greeting->second["task"].integer()) : -1);
        unclaimed.erase(member.ranks.back());
        if (came) member.switches = from_doc<Strings>(greeting->second["switches"]);
      }
    }
    for (GangMember& member : roster.members) {
      for (int& rank : member.ranks) rank = rank >= 0 ? rank : unclaimed.extract(unclaimed.begin()).value();
    }
    std::ranges::sort(roster.members, {}, [](const GangMember& member) { return member.ranks[0]; });
    return roster;
  }

  SeatedMap seat(const JobLayout& layout, const Arrivals& arrivals) const {
    return one_task_each() ? seat_in_blocks(roster(arrivals), layout, arrivals, ranks_each)
                           : seat_as_ranked(roster(arrivals), layout);
  }
};

StepShape shape_of_step(Environment& env, const PreflightSettings& settings) {
  StepShape shape{.ranks_each = settings.ranks_per_node};
  std::set<std::string> listed;
  for (std::string& host : expand_hostlist(env["SLURM_STEP_NODELIST"])) {
    if (listed.insert(host).second) shape.hosts.push_back(std::move(host));
  }
  shape.tasks = expand_task_counts(env["SLURM_STEP_TASKS_PER_NODE"]);
  if (shape.tasks.size() != shape.hosts.size() || !listed.contains(env["SLURMD_NODENAME"]))
    throw InvalidInput(
        "SLURM_STEP_NODELIST does not agree with SLURM_STEP_TASKS_PER_NODE and SLURMD_NODENAME");
  if (!shape.one_task_each() && shape.ranks_each > 0 &&
      std::ranges::count(shape.tasks, shape.ranks_each) != std::ssize(shape.tasks)) {
    throw InvalidInput(
        "--ranks-per-node is {}, but the step's tasks on each node are {}; give srun "
        "--ntasks-per-node 1",
        shape.ranks_each, env["SLURM_STEP_TASKS_PER_NODE"]);
  }
  return shape;
}

}  // namespace

bool is_slurm_step(const Environment& env) {
  return env.contains("SLURM_STEP_NODELIST") && env.contains("SLURM_PROCID");
}

Meeting meeting_of_step(Environment env, const JobLayout& layout, const PreflightSettings& settings) {
  StepShape shape = shape_of_step(env, settings);
  if (shape.ranks_each > 0 || !shape.one_task_each()) shape.seat(layout, {});

  const int64_t task = parse_int(env["SLURM_PROCID"]).value_or(0);
  const std::string step = fmt::format("{}.{}", env["SLURM_JOB_ID"], env["SLURM_STEP_ID"]);
  Meeting meeting{
      .identity = join({step, env["SLURM_STEP_NODELIST"], env["SLURM_SRUN_COMM_PORT"],
                        env["SLURM_STEP_LAUNCHER_PORT"], env["MUSTER_PREFLIGHT_SECRET"]},
                       "\n"),
      .testers = shape.hosts,
      .self = name_of_task(env["SLURMD_NODENAME"], parse_int(env["SLURM_LOCALID"]).value_or(0)),
      .leader_host = address_of_slurm_node(shape.hosts[0]),
      .listen_host = "0.0.0.0",
      // Below the range from which the kernel picks ports by itself, and clear of torchrun's.
      .port = settings.port > 0 ? settings.port : static_cast<int>(20'000 + stable_hash(step) % 9'000),
      .leader_label = shape.hosts[0],
      .greeting = Doc::object({{"task", task},
                               {"prints", task == 0},
                               {"gpus", parse_int(env["SLURM_GPUS_ON_NODE"]).value_or(0)},
                               {"switches", to_doc(switches_above(env["SLURM_TOPOLOGY_ADDR"],
                                                                  env["SLURM_TOPOLOGY_ADDR_PATTERN"]))}}),
      .gang = "job " + env["SLURM_JOB_ID"],
      .attempt = step,
      .seats_early = shape.one_task_each()};
  for (size_t i = 0; i < shape.hosts.size(); ++i) {
    for (int local = 1; local < shape.tasks[i]; ++local)
      meeting.listeners.push_back(name_of_task(shape.hosts[i], local));
  }
  meeting.seat = [shape = std::move(shape), layout](const Arrivals& arrivals) {
    return shape.seat(layout, arrivals);
  };
  return meeting;
}

}  // namespace muster::preflight
