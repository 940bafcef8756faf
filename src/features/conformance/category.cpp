#include "features/conformance/category.h"

#include <future>

#include "backends/common/forwarding_backend.h"
#include "features/conformance/evidence/evidence.h"

namespace muster::conformance {
namespace {

bool is_check(const Command& command) { return command.launch == LaunchKind::kCheck; }

class CheckingBackend final : public ForwardingBackend {
 public:
  CheckingBackend(std::unique_ptr<Backend> inner, CheckRunner runner)
      : ForwardingBackend(std::move(inner)), runner_(std::move(runner)) {}

  std::vector<Invocation> describe(const Launch& launch) const override {
    if (!is_check(*launch.command)) return inner_->describe(launch);
    return {{"the scheduler",
             {"muster", "conformance", join(launch.command->words, " "), "--window",
              format_duration(pace_for(*launch.cohort).window)}}};
  }

  std::vector<Doc> objects_of(const Launch& launch) const override {
    return is_check(*launch.command) ? std::vector<Doc>() : inner_->objects_of(launch);
  }

  /// A check is the only job of its round.
  void start(const Launch& launch) override {
    if (!is_check(*launch.command)) return inner_->start(launch);
    job_ = launch.job;
    std::packaged_task<CheckRecord(std::stop_token)> task([this, launch](std::stop_token stop) {
      if (launch.command->words != Strings{"gang"})
        throw CouldNotTest("muster has no check '{}', only gang", join(launch.command->words, " "));
      if (!runner_)
        throw CouldNotTest("this backend has no scheduler to check; that takes slurm or kubernetes");
      return runner_(launch, std::move(stop));
    });
    record_ = task.get_future();
    thread_ = std::jthread(std::move(task));
    // A simulator's clock must not run on meanwhile.
    if (!runner_) record_.wait();
  }

  void stop(const std::string& job) override {
    if (job != job_) return inner_->stop(job);
    thread_.request_stop();
  }

  std::vector<Event> wait(Time until) override {
    if (!record_.valid()) return inner_->wait(until);
    const Duration patience = std::min<Duration>(until - now(), std::chrono::milliseconds(250));
    if (record_.wait_for(patience) != std::future_status::ready) return inner_->wait(now());
    try {
      const CheckRecord record = record_.get();
      return {JobOutput{job_, as_e2e_log(record)}, JobEnded{job_, {.ruling = ruling_of(record)}}};
    } catch (const std::exception& error) {
      return {JobEnded{job_, {.ruling = Ruling{.message = error.what()}}}};
    }
  }

  Strings close() override {
    thread_ = {};
    return inner_->close();
  }

 private:
  CheckRunner runner_;
  std::string job_;
  std::future<CheckRecord> record_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Backend> with_checks(std::unique_ptr<Backend> inner, CheckRunner runner) {
  return std::make_unique<CheckingBackend>(std::move(inner), std::move(runner));
}

Timing pace_for(const Cohort& cohort) {
  Timing pace;
  pace.window = cohort.settings.window.value_or(pace.window);
  pace.submissions = std::max(pace.submissions, cohort.settings.repeat_count);
  return pace;
}

KubernetesCheck kubernetes_check_for(const Launch& launch, const std::vector<Taint>& taints) {
  const PodOptions& options = launch.cohort->settings.pod;
  const Doc& scheduler = options.gang_scheduler;
  KubernetesCheck check{.pace = pace_for(*launch.cohort),
                        .scheduler = scheduler["schedulerName"].text(),
                        .queue = scheduler["queue"].text(),
                        .queue_label = scheduler["queueLabelKey"].text(),
                        .image = launch.command->image,
                        .target = {.node_names = launch.nodes},
                        .tolerations = options.tolerations};
  for (const Doc& secret : options.image_pull_secrets.items())
    check.pull_secrets.push_back(secret["name"].text());
  for (const Taint& taint : taints)
    check.tolerations.push(Doc::object({{"key", taint.key}, {"operator", "Exists"}}));
  return check;
}

}  // namespace muster::conformance
