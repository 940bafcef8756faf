#include "preflight/meeting.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "agent/agent.h"
#include "base/tcp.h"
#include "base/version.h"
#include "doc/fields.h"
#include "doc/parse.h"
#include "doc/write.h"
#include "engine/driver.h"
#include "groups/crossings.h"
#include "preflight/gang_backend.h"
#include "preflight/workflow.h"

namespace muster {
namespace {

/// A gang's check is never resumed, and its pods have nowhere to keep one.
class NoJournal final : public Journal {
 public:
  void record(const Run& /*run*/, const Changes& /*changes*/) override {}
  void append_log(const std::string& /*job*/, std::string_view /*text*/) override {}
};

/// Adds what the map knows of the nodes to what the survey found, and returns the real node of each name.
std::map<std::string, std::string> place_members(const SeatedMap& seated, Cluster& cluster) {
  std::map<std::string, std::string> hosts;
  for (size_t i = 0; i < seated.names.size(); ++i) {
    const GangMember& member = seated.map.roster.members[i];
    Node* node = cluster.find(seated.names[i]);
    if (node == nullptr) continue;
    if (node->clique.empty()) node->clique = member.clique;
    node->switches = member.switches;
    node->labels[kHostnameLabel] = hosts[node->name] = member.node.empty() ? member.name : member.node;
    if (!node->not_ready.empty() && member.name != hosts[node->name])
      node->not_ready = fmt::format("pod {}: {}", member.name, node->not_ready);
  }
  return hosts;
}

class Attendee {
 public:
  Attendee(const Attendance& attendance, const PreflightSettings& settings)
      : attendance_(attendance), settings_(settings) {}

  int attend() {
    try {
      while (!summary_) {
        meeting_ = attendance_.meeting();
        deadline_ = current_time() + settings_.peer_timeout;
        meeting_.self == meeting_.testers.at(0) ? lead() : follow();
      }
    } catch (const std::exception& error) {
      if (!summary_) publish(stamped(result_of(error, settings_)), meeting_.greeting["prints"].boolean(true));
    }
    return exit_status_of(*summary_);
  }

 private:
  /// Whether the gang is still the one that this process set out to meet.
  bool goes_on() const {
    if (interrupt_signal() != 0) throw CouldNotTest("the check was interrupted");
    if (attendance_.meeting().identity == meeting_.identity) return true;
    attendance_.say("the gang has changed; meeting it afresh");
    return false;
  }

  PreflightResult stamped(PreflightResult result) const {
    result.summary.gang = meeting_.gang;
    result.summary.attempt = meeting_.attempt;
    return result;
  }

  void publish(const PreflightResult& result, bool whole) {
    summary_ = result.summary;
    attendance_.publish(result, whole);
  }

  void lead() {
    constexpr Duration kLookAgain = std::chrono::milliseconds(500);
    GangBackend backend(meeting_);
    Time next_look = current_time() + kLookAgain;
    Time next_word = current_time() + std::chrono::seconds(5);
    for (Strings missing;
         !(missing = backend.await_arrivals(next_look)).empty() && current_time() < deadline_;) {
      if (current_time() < next_look && interrupt_signal() == 0) continue;
      if (!goes_on()) return;
      next_look = current_time() + kLookAgain;
      if (current_time() < next_word) continue;
      attendance_.say("waiting for " + brief_list(missing));
      next_word += std::chrono::seconds(30);
    }
    Arrivals arrivals{backend.greetings()};
    PreflightResult result;
    try {
      result = stamped(check(backend, arrivals));
    } catch (const std::exception& error) {
      result = stamped(result_of(error, settings_));
    }
    // Slurm may end a step's other tasks as soon as one has failed, so the one that prints goes first.
    const auto printer = std::ranges::find_if(arrivals.greetings, [&](const auto& entry) {
      return entry.first != meeting_.self && entry.second["prints"].boolean();
    });
    publish(result, printer == arrivals.greetings.end());
    if (printer != arrivals.greetings.end()) backend.let_go(printer->first, to_json(to_doc(result)));
    backend.let_all_go(fmt::format(R"({{"summary":{}}})", write_summary(result.summary)));
  }

  PreflightResult check(GangBackend& backend, Arrivals& arrivals) const {
    Run run{.header = {.id = kPreflightCategory,
                       .muster_version = std::string(version()),
                       .deadline = settings_.budget},
            .cluster = backend.inventory()};
    Strings ready = meeting_.testers;
    std::erase_if(ready, [&](const std::string& name) { return !run.cluster.find(name)->not_ready.empty(); });
    backend.open(ready, run.cluster);
    bool any_gpu = false;
    for (const Node& node : run.cluster.nodes()) {
      any_gpu = any_gpu || node.gpus > 0;
      if (!node.not_ready.empty()) arrivals.not_ready[node.name] = node.not_ready;
      // Where GPUs are asked for, finding none says nothing of how many the job has.
      if (node.gpus > 0 || (node.gpus && settings_.device != Device::kGpu))
        arrivals.gpus[node.name] = *node.gpus;
    }
    const SeatedMap seated = meeting_.seat(arrivals);
    const auto hosts = place_members(seated, run.cluster);
    run.header.warnings = seated.warnings;

    const bool falls_back = settings_.device == Device::kAny && !any_gpu;
    if (falls_back)
      run.header.warnings.emplace_back(
          "no node has an NVIDIA driver with a GPU, so the CPU probe is used: it tests the hosts' network, "
          "and no GPU");
    Cohort base = probe_on(falls_back || settings_.device == Device::kCpu ? Device::kCpu : Device::kGpu);
    if (own_environment()["NCCL_MNNVL_ENABLE"] == "0") base.options.set("enableMNNVL", false);
    run.workflows.push_back({plan_preflight(seated.map, seated.names, run.cluster, base, settings_)});
    attendance_.say(
        fmt::format("checking {} of {}", count_of(seated.map.tree.world_size, "rank"), meeting_.gang));
    run.header.started = current_time();
    NoJournal journal;
    return result_of(drive(std::move(run), backend, journal, [](auto&&...) {}), settings_, hosts);
  }

  void follow() {
    constexpr int kConnectSeconds = 5;
    constexpr Duration kLongestPause = std::chrono::milliseconds(500);
    const std::string address = host_and_port(meeting_.leader_host, meeting_.port);
    for (Duration pause(20); goes_on(); pause = std::min(2 * pause, kLongestPause)) {
      try {
        Fd socket = connect_tcp(address, kConnectSeconds);
        Fd output(fcntl(socket.get(), F_DUPFD_CLOEXEC, 3));
        SecureChannel channel(SecureChannel::Role::kAgent, secret_of(meeting_), std::move(socket),
                              std::move(output));
        const std::string parting = serve_as_agent(meeting_.self, channel, probe_beside_program(),
                                                   to_json(meeting_.greeting), std::chrono::seconds(20));
        if (parting.empty()) continue;
        const Doc verdict = parse_json(parting, "the leader's verdict");
        return publish(from_doc<PreflightResult>(verdict), verdict.has("checks"));
      } catch (const CouldNotTest& error) {
        if (summary_) throw;
        if (current_time() >= deadline_) {
          throw MembersMissing({meeting_.leader_label},
                               fmt::format("it leads the check, and was not there within {}: {}",
                                           format_duration(settings_.peer_timeout), error.what()));
        }
      }
      pause_for(pause);
    }
  }

  const Attendance& attendance_;
  const PreflightSettings& settings_;
  Meeting meeting_;
  Time deadline_;
  std::optional<PreflightSummary> summary_;
};

}  // namespace

void pause_for(Duration duration) {
  Poller poller;
  poller.wake_by(current_time() + duration);
  poller.wait();
}

int attend(const Attendance& attendance, const PreflightSettings& settings) {
  catch_interrupts();
  raise_open_file_limit();
  return Attendee(attendance, settings).attend();
}

}  // namespace muster
