#include "features/conformance/kubernetes_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "features/conformance/pace.h"
#include "features/conformance/phases.h"
#include "features/conformance/sandbox.h"
#include "formats/doc/parse.h"
#include "formats/doc/yaml_writer.h"

namespace muster::conformance {
namespace {

Strings node_names(const std::vector<NodeRoom>& nodes) { return each_of(nodes, &NodeRoom::name); }

class KubernetesGangCheck {
 public:
  KubernetesGangCheck(const kube::Client& client, const KubernetesCheck& check, const Progress& progress,
                      std::stop_token stop)
      : check_(check),
        recorder_("kubernetes", check.pace.window, progress),
        time_limit_(check.pace.budget(), std::move(stop)),
        client_(client.with_patience(std::chrono::seconds(20)).until(time_limit_.token())) {}

  CheckRecord run() {
    const auto cause = [this] { return time_limit_.cause(); };
    if (recorder_.run(
            PhaseName::kSetUp, [this] { return set_up(); }, cause) &&
        recorder_.run(
            PhaseName::kPositive, [this] { return positive(); }, cause))
      recorder_.run(
          PhaseName::kNegative, [this] { return negative(); }, cause);
    recorder_.run(PhaseName::kCleanUp, [this] { return sandbox_.remove(client_, recorder_); });
    return std::move(recorder_.record());
  }

 private:
  std::string set_up() {
    Doc& facts = recorder_.record().environment;
    facts.add("server", client_.config().server);
    facts.add("kubernetesVersion",
              parse_json(client_.send({.path = "/version"}), "/version")["gitVersion"].text());
    scheduler_ = choose_scheduler(client_, check_.scheduler, recorder_);
    describe_gangs();
    facts.add("schedulerName", gang_.scheduler_name);
    if (scheduler_.group) facts.add("groupApi", gang_.group_version);
    require_permissions(client_, scheduler_, gang_, check_.home);
    if (scheduler_.adapter->name == "kueue")
      gang_.queue = choose_cluster_queue(client_, gang_.group_version, check_.home, check_.queue);
    if (!gang_.queue.empty()) facts.add("queue", gang_.queue);
    facts.add("image", gang_.image);
    vacancies_ = find_vacancies(client_, check_.target, gang_);
    facts.add("schedulableNodes", vacancies_.nodes.size());
    facts.add("namespace", sandbox_.name());
    sandbox_.create(client_, check_, recorder_);
    return fmt::format("checking {} on {}, in the namespace {}", scheduler_.adapter->name,
                       count_of(vacancies_.nodes.size(), "schedulable node"), sandbox_.name());
  }

  /// What all the check's gangs have in common.
  void describe_gangs() {
    const SchedulerAdapter& adapter = *scheduler_.adapter;
    // A name such as runai-scheduler tells both the adapter and what the pods must say.
    const bool as_named = !check_.scheduler.empty() && to_lower(check_.scheduler) != adapter.name;
    gang_ = {.ns = sandbox_.name(),
             .name = "positive",
             .image = check_.image,
             .pull_secrets = check_.pull_secrets,
             .tolerations = check_.tolerations,
             .priority_class = sandbox_.name(),
             .scheduler_name = !check_.scheduler_name.empty() ? check_.scheduler_name
                               : as_named                     ? check_.scheduler
                                                              : adapter.usual_name,
             .group_version = scheduler_.group ? scheduler_.group->api_version : "",
             .queue = check_.queue.empty() ? adapter.usual_queue : check_.queue,
             .queue_label = check_.queue_label,
             .subgroups = check_.subgroups && adapter.name == "kai"};
    gang_.tolerations.push(Doc::object({{"key", kGpuResource}, {"operator", "Exists"}}));
    if (adapter.name != "kueue" && adapter.usual_queue.empty() && !std::exchange(gang_.queue, "").empty())
      recorder_.warn(fmt::format("the queue has no effect: {} has none", adapter.name));
    if (check_.subgroups && !gang_.subgroups) recorder_.warn("subgroups have no effect: only kai has them");
  }

  std::string positive() {
    constexpr size_t kMostNamed = 16;
    std::vector<NodeRoom>& nodes = vacancies_.nodes;
    std::ranges::stable_sort(nodes, std::greater(),
                             [](const NodeRoom& node) { return members_in(node.free, kSmallMember); });
    nodes.resize(std::min(nodes.size(), kMostNamed));
    TestGang gang = gang_;
    if (vacancies_.narrowed) gang.nodes = node_names(nodes);
    recorder_.say("submitting a gang of 2");
    Submission submission(client_, scheduler_, std::move(gang), time_limit_);
    std::string seen = see_it_run(submission, recorder_.record().started + check_.pace.timeout, recorder_);
    if (recorder_.record().findings.empty()) submission.withdraw();
    return seen;
  }

  std::string negative() {
    // KAI mentions a gang only if some subgroup needs more than one pod.
    const Sizing sizing =
        size_gang(find_vacancies(client_, check_.target, gang_).nodes, gang_.subgroups ? 3 : 2);
    const Doc& described = recorder_.record().sizing = describe(sizing);
    recorder_.attach({"Sizing", "kubectl describe nodes", to_yaml(described)});
    if (sizing.fit == 0)
      recorder_.warn(
          "no node has room for one member, so the scheduler's refusal alone decides the negative phase");
    TestGang gang = gang_;
    gang.size = sizing.members;
    gang.member = sizing.member;
    gang.fit = sizing.fit;
    gang.nodes = node_names(sizing.nodes);
    return hold_each(check_.pace, recorder_, [&](int number) {
      gang.name = fmt::format("negative-{}", number);
      recorder_.say(fmt::format("holding {} for {}: {} members of {} CPU and {}, of which {} fit on {}",
                                gang.name, format_duration(check_.pace.hold(number)), gang.size,
                                described["requests"]["cpu"].text(), described["requests"]["memory"].text(),
                                gang.fit, compress_hostlist(gang.nodes)));
      Submission submission(client_, scheduler_, gang, time_limit_);
      std::string seen = see_it_refused(submission, check_.pace.hold(number), recorder_);
      if (!recorder_.record().findings.empty()) return seen;
      if (number < check_.pace.submissions) submission.withdraw();
      recorder_.say(gang.name + " was refused");
      return seen;
    });
  }

  const KubernetesCheck& check_;
  Recorder recorder_;
  TimeLimit time_limit_;
  kube::Client client_;
  Sandbox sandbox_;
  ServedScheduler scheduler_;
  TestGang gang_;
  Vacancies vacancies_;
};

}  // namespace

CheckRecord check_kubernetes(const kube::Client& client, const KubernetesCheck& check,
                             const Progress& progress, std::stop_token stop) {
  return KubernetesGangCheck(client, check, progress, std::move(stop)).run();
}

}  // namespace muster::conformance
