#include "features/conformance/slurm_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <set>

#include "backends/slurm/scope.h"
#include "base/hostlist.h"
#include "base/poller.h"
#include "base/shell_words.h"
#include "clients/slurm/allocation.h"
#include "features/conformance/pace.h"
#include "formats/doc/yaml_writer.h"

namespace muster::conformance {
namespace {

constexpr Duration kPollInterval = std::chrono::seconds(1);

class SlurmGangCheck {
 public:
  SlurmGangCheck(const BackendConfig& config, const Strings& only, const Timing& pace,
                 const Progress& progress)
      : config_(config),
        only_(only.begin(), only.end()),
        pace_(pace),
        recorder_("slurm", pace.window, progress),
        client_(std::min(config.slurm.patience, kCleanUpPatience),
                [this](const std::string& line) { recorder_.say(line); }) {}

  CheckRecord run() {
    recorder_.record().scheduler = "slurm";
    const bool ready = recorder_.run(
        PhaseName::kSetUp, [this] { return set_up(); }, interruption);
    if (!misuse_.empty()) throw InvalidInput(misuse_);
    if (ready && recorder_.run(
                     PhaseName::kPositive, [this] { return positive(); }, interruption))
      recorder_.run(
          PhaseName::kNegative, [this] { return negative(); }, interruption);
    recorder_.run(PhaseName::kCleanUp, [this] { return clean_up(); });
    return std::move(recorder_.record());
  }

 private:
  std::string set_up() {
    size_t idle = 0;
    try {
      const SlurmScope scope(client_, config_);
      const Cluster cluster = scope.cluster();
      for (const Node& node : cluster.nodes()) {
        if (node.not_ready.empty() && (only_.empty() || only_.contains(node.name)))
          nodes_.push_back(node.name);
      }
      if (nodes_.empty()) throw CouldNotTest("none of the nodes is in service");
      partition_ = scope.partition_of(nodes_);
      for (const auto& [name, node] : scope.table().nodes) {
        if (contains(nodes_, name)) {
          idle += node.unused() ? 1 : 0;
        } else if (contains(node.partitions, partition_)) {
          others_.push_back(name);
        }
      }
    } catch (const InvalidInput& error) {
      misuse_ = error.what();
      throw;
    }
    auto settings = client_.config();
    Doc& facts = recorder_.record().environment;
    facts.add("cluster", settings["ClusterName"]);
    facts.add("slurmVersion", settings["SLURM_VERSION"]);
    facts.add("partition", partition_);
    facts.add("schedulableNodes", nodes_.size());
    // Slurm preempts by partition and QOS, which no flag of a job turns off. It does so only for want of
    // room.
    const bool preempts = !settings["PreemptType"].empty() && settings["PreemptType"] != "preempt/none";
    if (preempts && idle < width())
      throw CouldNotTest("fewer than {} are idle, so the check's jobs could preempt others",
                         count_of(width(), "node"));
    return fmt::format("checking Slurm on {} of the partition {}", count_of(nodes_.size(), "node"),
                       partition_);
  }

  std::string positive() {
    recorder_.say("submitting a job of 2 tasks");
    slurm::Allocation& job = submit_small("positive", width(), 2, std::chrono::minutes(2));
    const slurm::JobInfo running = await_start(job, recorder_.record().started + pace_.timeout);
    const Strings step = {"srun",           "--jobid=" + job.id(),
                          "--ntasks=2",     fmt::format("--nodes={}", width()),
                          "--mpi=none",     "--label",
                          "--chdir=/",      "printenv",
                          "SLURMD_NODENAME"};
    const std::string output = client_.run(step);
    recorder_.attach({"Where the tasks ran", shell_quote(step), output});
    Strings places;
    for (const std::string_view line : split(output, '\n')) {
      const auto words = split_words(line);
      if (words.size() != 2 || !contains(running.nodes, words[1])) continue;
      const std::string task = fmt::format("{} task {}", job.id(), words[0].substr(0, words[0].find(':')));
      recorder_.add_member({.name = task, .node = std::string(words[1]), .state = "Succeeded"});
      places.emplace_back(words[1]);
    }
    if (places.size() != 2) throw CouldNotTest("{} of 2 tasks said where they ran", places.size());
    release(job);
    return fmt::format("both tasks of job {} succeeded, on {}", job.id(), compress_hostlist(places));
  }

  std::string negative() {
    const Time end = recorder_.record().started + pace_.budget();
    slurm::Allocation& holder = submit_small("holder", 1, 1, pace_.budget());
    const slurm::JobInfo held = await_start(holder, end - pace_.window);
    note(held);
    const Doc& sizing = recorder_.record().sizing = Doc::object({{"members", nodes_.size()},
                                                                 {"nodes", compress_hostlist(nodes_)},
                                                                 {"heldNode", held.nodes.at(0)},
                                                                 {"fitIfEmpty", nodes_.size() - 1}});
    recorder_.attach({"Sizing", "sinfo --partition=" + partition_, to_yaml(sizing)});
    if (nodes_.size() == 1)
      recorder_.warn("there is only one node, so Slurm's refusal alone decides the negative phase");
    return hold_each(pace_, recorder_, [&](int number) {
      slurm::Allocation& job =
          submit(fmt::format("negative-{}", number), nodes_.size(), kPollInterval, {"--exclusive"});
      recorder_.say(fmt::format("holding job {} for {}: it asks for all {}, while job {} has {}", job.id(),
                                format_duration(pace_.hold(number)), count_of(nodes_.size(), "node"),
                                holder.id(), held.nodes[0]));
      std::string seen = see_it_pend(job, holder, pace_.hold(number), end);
      if (recorder_.record().findings.empty()) release(job);
      return seen;
    });
  }

  std::string see_it_pend(slurm::Allocation& job, const slurm::Allocation& holder, Duration hold,
                          Time limit) {
    const Time submitted = current_time();
    slurm::JobInfo seen = look_at(job);
    // Slurm may show no reason for a while, between two looks at a job.
    std::string reason = seen.reason;
    const auto end = [&] { return end_of_hold(submitted, hold, reason == "Resources", limit); };
    // salloc is told of a grant at once, so none falls between two looks.
    for (bool granted = false; !granted && seen.pending() && seen.nodes.empty() && current_time() < end();) {
      granted = job.await_nodes(std::min(end(), current_time() + kPollInterval));
      seen = look_at(job);
      if (!seen.reason.empty()) reason = seen.reason;
    }
    note(seen);
    if (!look_at(holder).alive()) throw CouldNotTest("job {}, which held a node, was ended", holder.id());
    if (!seen.nodes.empty()) {
      const std::string fault =
          fmt::format("was given {}, though job {} held one of the {} that it asked for alone",
                      compress_hostlist(seen.nodes), holder.id(), count_of(nodes_.size(), "node"));
      recorder_.accuse(FindingKind::kJob, job.id(), "it " + fault);
      return fmt::format("job {} {}", job.id(), fault);
    }
    if (!seen.pending()) throw CouldNotTest("job {} was ended by somebody else ({})", job.id(), seen.state);
    const double held = to_seconds(current_time() - submitted);
    if (reason != "Resources") {
      throw NoRefusal(
          fmt::format("job {} was given nothing in {:.0f} s, but it pends for {}, not for Resources",
                      job.id(), held, reason.empty() ? "None" : reason));
    }
    return fmt::format("job {} for all {} was given none in {:.0f} s, and pends for Resources", job.id(),
                       count_of(nodes_.size(), "node"), held);
  }

  std::string clean_up() {
    // The holder goes last, or the job for all the nodes could start.
    std::for_each(jobs_.rbegin(), jobs_.rend(), [this](auto& job) { release(job); });
    if (!troubles_.empty()) throw CouldNotTest(join(troubles_, "; "));
    return jobs_.empty() ? "nothing had been submitted" : count_of(jobs_.size(), "job") + " ended";
  }

  size_t width() const { return std::min<size_t>(2, nodes_.size()); }

  slurm::Allocation& submit(const std::string& purpose, size_t nodes, Duration time, const Strings& more) {
    const SlurmSettings& settings = config_.slurm;
    // The nice value queues the job behind all others, so it delays none of them.
    Strings flags = {"--job-name=muster-gang-" + purpose, "--no-bell", "--nice=2000000000",
                     fmt::format("--nodes={}", nodes),
                     fmt::format("--time={}", std::chrono::ceil<std::chrono::minutes>(time).count())};
    for (const auto& [flag, value] : {std::pair("--partition", partition_),
                                      {"--exclude", compress_hostlist(others_)},
                                      {"--account", settings.account},
                                      {"--qos", settings.qos},
                                      {"--reservation", settings.reservation}}) {
      if (!value.empty()) flags.push_back(fmt::format("{}={}", flag, value));
    }
    flags.insert(flags.end(), more.begin(), more.end());
    flags.insert(flags.end(), settings.salloc_args.begin(), settings.salloc_args.end());
    recorder_.attach({"Applied for " + purpose, "", "salloc " + shell_quote(flags) + "\n"});
    // Should muster be killed, the job for all the nodes must be gone before the holder is.
    return purpose.starts_with("negative") ? jobs_.emplace_back(client_, flags, Duration::zero())
                                           : jobs_.emplace_back(client_, flags);
  }

  slurm::Allocation& submit_small(const std::string& purpose, size_t nodes, int tasks, Duration time) {
    const std::string count = fmt::format("--ntasks={}", tasks);
    try {
      return submit(purpose, nodes, time, {count, "--mem=128M"});
    } catch (const CouldNotTest& error) {
      // Where slurm.conf does not give the nodes' memory, each has one megabyte.
      if (!contains(error.what(), "Memory specification")) throw;
      return submit(purpose, nodes, time, {count});
    }
  }

  slurm::JobInfo await_start(slurm::Allocation& job, Time deadline) {
    while (!job.await_nodes(std::min(deadline, current_time() + kPollInterval))) {
      const slurm::JobInfo seen = look_at(job);
      if (!seen.hopeless() && current_time() < deadline) continue;
      note(seen);
      throw CouldNotTest("job {} did not start: it is {}, for the reason {}", job.id(), seen.state,
                         seen.reason.empty() ? "None" : seen.reason);
    }
    return look_at(job);
  }

  slurm::JobInfo look_at(const slurm::Allocation& job) const {
    if (interrupt_signal() != 0) throw CouldNotTest(interruption());
    return slurm::find_job(client_, job.id()).value_or(slurm::JobInfo{.id = job.id(), .state = "unknown"});
  }

  void note(const slurm::JobInfo& job) {
    recorder_.add_member({job.id, compress_hostlist(job.nodes), job.state, job.reason});
  }

  void release(slurm::Allocation& job) {
    if (std::string trouble = job.release(); !trouble.empty()) troubles_.push_back(std::move(trouble));
  }

  const BackendConfig& config_;
  std::set<std::string> only_;
  const Timing& pace_;
  Recorder recorder_;
  slurm::Client client_;
  std::string misuse_;
  std::string partition_;
  Strings nodes_;
  /// The rest of the partition.
  Strings others_;
  std::list<slurm::Allocation> jobs_;
  Strings troubles_;
};

}  // namespace

CheckRecord check_slurm(BackendConfig config, const Strings& only, const Timing& pace,
                        const Progress& progress) {
  config.slurm.own_job = true;
  config.drain_percent.reset();
  return SlurmGangCheck(config, only, pace, progress).run();
}

}  // namespace muster::conformance
