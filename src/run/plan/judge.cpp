#include "run/plan/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "logs/single_rank.h"
#include "run/plan/counters.h"

namespace muster {
namespace {

/// The rules, in the order of their precedence. Each returns whether it settled the result.
class WorkloadJudge {
 public:
  WorkloadJudge(const Workload& workload, const Trial& trial, const JobEnd& end,
                const std::optional<Stop>& stop, JobResult& result)
      : workload_(workload),
        trial_(trial),
        end_(end),
        stop_(stop),
        seen_(result.observation),
        result_(result) {}

  void judge() {
    if (wrong_data() || device_fault() || lost_agent() || stopped() || obstacle() || crash() ||
        missing_output())
      return;
    result_.workload_succeeded = true;
    settle(Outcome::kPassed, Reason::kPassed, "");
  }

 private:
  /// Wrong data stands however the job ended afterwards.
  bool wrong_data() {
    if (seen_.data_check != DataCheck::kFailed) return false;
    const Complaint* complaint = first_of(FailureClass::kWrongData);
    blame(FailureClass::kWrongData);
    blame_by_counters();
    return settle(
        Outcome::kFailed, Reason::kWrongData,
        complaint != nullptr ? "wrong data: " + describe(*complaint) : "the workload got wrong data");
  }

  bool device_fault() {
    blame(FailureClass::kGpu);
    blame(FailureClass::kNetwork);
    blame(FailureClass::kHost);
    blame_by_counters();
    return !result_.culprits.empty() &&
           settle(Outcome::kFailed, Reason::kDeviceFault, result_.culprits[0].message);
  }

  bool lost_agent() {
    if (end_.kind != JobEnd::Kind::kAgentLost) return false;
    blame(end_.nodes, end_.message);
    return settle(Outcome::kFailed, Reason::kAgentLost, end_.message);
  }

  bool stopped() {
    if (!stop_) return false;
    blame(stop_->nodes, stop_->message);
    const bool blameless = is_cut_short(stop_->reason) || stop_->reason == Reason::kMisconfigured ||
                           stop_->reason == Reason::kBlocked;
    // A node that cannot start may leave the others waiting for it.
    if (stop_->reason == Reason::kJobTimedOut && named_obstacle(true)) return true;
    return settle(blameless ? Outcome::kCouldNotTest : Outcome::kFailed, stop_->reason, stop_->message);
  }

  bool obstacle() {
    if (end_.kind == JobEnd::Kind::kNotLaunched)
      return settle(Outcome::kCouldNotTest, Reason::kLaunchFailed, end_.message);
    if (named_obstacle(end_.status.ok())) return true;
    if (end_.status.ok() || !end_.nodes.empty()) return false;
    const bool not_runnable = end_.status.code == 126 || end_.status.code == 127;
    const bool has_banner = workload_.output != OutputFormat::kNone;
    // Training that dies before its first step has most likely met a wrong argument or a missing module.
    const bool began = workload_.output == OutputFormat::kTraining ? seen_.complete : seen_.started;
    // Output that only a running workload can give, such as an error from a GPU, also proves the launch.
    const bool running = began || std::ranges::any_of(seen_.complaints, [](const Complaint& one) {
                           return one.failure_class >= FailureClass::kSymptom;
                         });
    if (has_banner ? running : !not_runnable) return false;
    return settle(Outcome::kCouldNotTest, Reason::kLaunchFailed,
                  fmt::format("the launch {} before the workload began", end_.status.describe()));
  }

  /// The output says why the test could not be made. A hardware error beside it counts for more, unless
  /// the workload itself gave up over the obstacle.
  bool named_obstacle(bool only_fatal) {
    for (const Complaint& complaint : seen_.complaints) {
      if (!complaint.fatal && only_fatal) continue;
      if (complaint.failure_class == FailureClass::kBusy) return give_up(Reason::kGpuBusy, complaint);
      if (!complaint.fatal &&
          (first_of(FailureClass::kGpu) != nullptr || &complaint != seen_.complaints.data()))
        continue;
      if (complaint.failure_class == FailureClass::kConfiguration ||
          complaint.failure_class == FailureClass::kProgram)
        return give_up(Reason::kMisconfigured, complaint);
      if (complaint.failure_class == FailureClass::kLaunch) return give_up(Reason::kLaunchFailed, complaint);
    }
    return false;
  }

  bool give_up(Reason reason, const Complaint& complaint) {
    blame(complaint.failure_class);
    return settle(Outcome::kCouldNotTest, reason, describe(complaint));
  }

  bool crash() {
    const auto fatal = std::ranges::find_if(seen_.complaints, [&](const Complaint& one) {
      // A full uplink drops and delays every group's packets, so only the rate says anything then.
      return one.fatal && (!trial_.saturates || one.failure_class != FailureClass::kStall);
    });
    if (end_.status.ok() && fatal == seen_.complaints.end()) return false;
    if (!end_.nodes.empty()) {
      const std::string message =
          fmt::format("the process on {} {}", join(end_.nodes, ", "), end_.status.describe());
      blame(end_.nodes, message);
      return settle(Outcome::kFailed, Reason::kWorkloadFailed, message);
    }
    if (end_.status.ok() && fatal->failure_class == FailureClass::kStall)
      return settle(Outcome::kFailed, Reason::kWorkloadStalled, fatal->message);
    std::string message =
        end_.status.ok() ? "the workload reported a failure" : "the workload " + end_.status.describe();
    if (!seen_.complaints.empty()) {
      const Complaint& first = fatal != seen_.complaints.end() ? *fatal : seen_.complaints[0];
      message += fmt::format(
          "; {}{}",
          first.failure_class == FailureClass::kSymptom ? "" : error_words(first.failure_class) + " ",
          describe(first));
    }
    return settle(Outcome::kFailed, Reason::kWorkloadFailed, message);
  }

  bool missing_output() {
    const auto missing = [&](const std::string& message) {
      return settle(Outcome::kCouldNotTest, Reason::kMeasurementMissing, message);
    };
    if (!seen_.complete) {
      return missing(seen_.figures.empty() ? "the workload exited with status 0 but printed no result"
                                           : "the workload exited with status 0 but its output is cut off");
    }
    if (trial_.nodes.size() > 1 && ran_as_single_rank(seen_))
      return missing(std::string(kSingleRankWords) + "; is it built with MPI?");
    const int64_t gpus = std::ssize(trial_.nodes) * workload_.variables["gpusPerNode"].integer();
    return workload_.launch == LaunchKind::kMpi && workload_.output == OutputFormat::kNcclTests &&
           seen_.ranks > 0 && seen_.ranks < gpus &&
           missing(fmt::format("the output lists {} for {} GPUs; check the launcher",
                               count_of(seen_.ranks, "rank"), gpus));
  }

  const Complaint* first_of(FailureClass failure_class) const {
    const auto found = std::ranges::find(seen_.complaints, failure_class, &Complaint::failure_class);
    return found == seen_.complaints.end() ? nullptr : &*found;
  }

  std::string describe(const Complaint& complaint) const {
    const std::string* node = node_at(trial_, complaint.site);
    std::string where = trial_.nodes.size() == 1 ? "" : node != nullptr ? *node : complaint.site.host;
    if (!complaint.site.device.empty()) where += (where.empty() ? "" : " ") + complaint.site.device;
    return where.empty() ? complaint.message : fmt::format("on {}: {}", where, complaint.message);
  }

  void blame(FailureClass failure_class) {
    for (const Complaint& complaint : seen_.complaints) {
      const std::string* node = node_at(trial_, complaint.site);
      if (complaint.failure_class != failure_class || !complaint.own_fault || !complaint.fatal ||
          node == nullptr)
        continue;
      result_.culprits.push_back({*node, complaint.site.device, complaint.message});
    }
  }

  void blame_by_counters() {
    if (!end_.counters) return;
    for (const CounterChange& change : *end_.counters) {
      if (proves_fault(change))
        result_.culprits.push_back({change.node, change.device, describe_change(change)});
    }
  }

  void blame(const Strings& nodes, const std::string& message) {
    for (const std::string& node : nodes) result_.culprits.push_back({.node = node, .message = message});
  }

  bool settle(Outcome outcome, Reason reason, std::string message) {
    result_.outcome = outcome;
    result_.reason = reason;
    result_.message = std::move(message);
    return true;
  }

  const Workload& workload_;
  const Trial& trial_;
  const JobEnd& end_;
  const std::optional<Stop>& stop_;
  const Observation& seen_;
  JobResult& result_;
};

/// A check is about the cluster, so nothing that befalls it is held against a node.
JobResult judge_check(const JobEnd& end, const std::optional<Stop>& stop) {
  Ruling ruling = end.ruling.value_or(Ruling{.reason = Reason::kLaunchFailed, .message = end.message});
  if (stop && ruling.outcome == Outcome::kCouldNotTest) {
    ruling.reason = stop->reason;
    ruling.message = stop->message;
  }
  return {.outcome = ruling.outcome,
          .reason = ruling.reason,
          .message = std::move(ruling.message),
          .workload_succeeded = ruling.outcome == Outcome::kPassed,
          .conclusion = std::move(ruling.conclusion)};
}

}  // namespace

JobResult judge_workload(const Workload& workload, const Trial& trial, const JobEnd& end,
                         const std::optional<Stop>& stop, Observation observation) {
  if (workload.launch == LaunchKind::kCheck) return judge_check(end, stop);
  JobResult result{.observation = std::move(observation), .counters = end.counters};
  WorkloadJudge(workload, trial, end, stop, result).judge();
  return result;
}

}  // namespace muster
