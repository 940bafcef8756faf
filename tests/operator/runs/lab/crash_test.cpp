#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "backends/kubernetes/kubernetes_backend.h"
#include "base/random.h"
#include "formats/doc/fields.h"
#include "formats/doc/write.h"
#include "operator/runs/lab/runs_lab.h"

namespace muster::test {
namespace {

class Crashes : public RunsInLab {
 protected:
  /// Anywhere from before a pod exists to after it has gone. Any moment must do, so the seed is only printed.
  void pause_at_random(Duration longest) {
    std::this_thread::sleep_for(Duration(random.below(longest.count())));
  }

  /// Notes the results so far, and checks that those noted earlier still stand as they were.
  void note_results(const std::string& kind, const std::string& name) {
    std::map<std::string, std::string> now;
    const std::optional<muster::Run> stored = journal_of(kind, name);
    for (size_t i = 0; stored && i < stored->workflows[0].jobs.size(); ++i) {
      const Job& job = stored->workflows[0].jobs[i];
      if (job.result) now[job.name] = to_json(to_doc(job));
    }
    EXPECT_THAT(now, testing::IsSupersetOf(results[name]));
    results[name] = now;
  }

  void kill_charted_operator() {
    Doc container;
    ASSERT_TRUE(in_time([&] {
      const Doc pod = client().list(kube::kPods, {ns, "!muster.dev/run"}).at(0);
      container = pod["status"]["containerStatuses"].items().at(0);
      return container["ready"].boolean() && container["containerID"].text() != last_killed;
    }));
    pause_at_random(4s);
    last_killed = container["containerID"].text();
    lab("kubernetes", {"on", "n1", "ctr", "-n", "k8s.io", "tasks", "kill", "-s", "SIGKILL",
                       last_killed.substr(last_killed.rfind('/') + 1)});
  }

  static Strings each_start(int rounds, int size, int nodes) {
    Strings starts;
    for (int round = 1; round <= rounds; ++round) {
      for (int node = 0; node < nodes; ++node)
        starts.push_back(fmt::format("1-run-r{}-g{} n{}", round, node / size + 1, node + 1));
    }
    return starts;
  }

  const uint64_t seed = std::random_device()();
  Random random{seed};
  std::string last_killed;
  std::map<std::string, std::map<std::string, std::string>> results;
};

TEST_F(Crashes, OfTheOperatorTheApiServerAndANodeLoseNothingAndLeaveNothing) {
  SCOPED_TRACE(seed);
  // Each loss of the lease would be one more restart, and the kubelet waits ever longer before those.
  install_chart({"extraArgs={--lease-duration=2m}", "nodeSelector.kubernetes\\.io/hostname=n1"});
  const StartLog log;
  const std::string tiny = "maxBytes: 1K, categories: [{domain: communication, variant: cpu-all-reduce}]";
  create_workload("held", "n5, n6", 2, log.framework("held", "sleep 9999 & wait"));
  create_workload("rounds", "n1, n2", 2, log.framework("rounds") + ", orchestration: {repeatCount: 3}");
  create("Certification", "resident", "target: {nodeNames: [n3, n4]}, repeatCount: 40, " + tiny);
  for (int crash = 0; crash < 3; ++crash) {
    if (crash == 2) {
      lab("kubernetes", {"stop", "api"});
      lab("kubernetes", {"start", "api"});
    } else {
      kill_charted_operator();
    }
    note_results("WorkloadRun", "rounds");
    note_results("Certification", "resident");
  }

  create("Certification", "dying",
         "target: {nodeNames: [n4, n5, n6]}, duration: 1h, maxBytes: 1K, window: 1s, "
         "categories: [{domain: stress, variant: cpu-burn-in}]");
  const auto agents_run = [&] {
    return std::ranges::count_if(
               client().list(kube::kPods, {.ns = ns, .fields = "status.phase=Running"}),
               [](const Doc& pod) { return kube::key_of(pod).name.starts_with("dying"); }) == 3;
  };
  ASSERT_TRUE(in_time([&] { return log.starts("held").size() == 2 && agents_run(); }));
  lab("kubernetes", {"stop", "n6"});
  const Doc held = await_end("held");
  EXPECT_EQ(held["holds"].text(), "Failed WorkflowFailed, HardwareFailed HardwareFailureDetected")
      << to_json(held);
  ASSERT_TRUE(in_time([&] { return !journal_of("Certification", "dying")->status.losses.empty(); }));
  kubectl({"annotate", "certifications.muster.dev", "dying", "muster.dev/stop="});
  for (const Doc& status : {held, await_end("dying", "Certification")}) {
    ASSERT_EQ(status["findings"].items().size(), 1U) << to_json(status);
    EXPECT_EQ(status["findings"].items()[0]["name"].text(), "n6");
  }

  EXPECT_EQ(await_end("rounds")["phase"].text(), "Passed");
  EXPECT_EQ(await_end("resident", "Certification")["jobs"]["passed"].integer(), 40);
  note_results("WorkloadRun", "rounds");
  note_results("Certification", "resident");
  EXPECT_THAT(log.starts("rounds"), testing::UnorderedElementsAreArray(each_start(3, 2, 2)));
  EXPECT_THAT(log.starts("held"), testing::SizeIs(2));
  EXPECT_THAT(leftovers(), IsEmpty());
}

// With the CRDs alone the operator starts at once, so it can be killed many more times.
TEST_F(Crashes, AtAnyMomentStartNoJobTwice) {
  SCOPED_TRACE(seed);
  install_crds();
  const StartLog log;
  create_workload("alone", "n1, n2, n3", 1, log.framework("alone") + ", orchestration: {repeatCount: 3}");
  // One pod fails, and the other has to be ended.
  create_workload("failing", "n1, n2", 2,
                  log.framework("failing", "[ $MUSTER_NODE = n1 ] || exit 7; sleep 9999 & wait") +
                      ", orchestration: {repeatCount: 2}");
  for (int crash = 0; crash < 20; ++crash) {
    start_operator();
    pause_at_random(1200ms);
    kill_operator();
    note_results("WorkloadRun", "alone");
    note_results("WorkloadRun", "failing");
  }
  start_operator();
  EXPECT_EQ(await_end("alone")["jobs"]["passed"].integer(), 9);
  EXPECT_EQ(await_end("failing")["jobs"]["failed"].integer(), 2);
  EXPECT_THAT(log.starts("alone"), testing::UnorderedElementsAreArray(each_start(3, 1, 3)));
  // On a slow machine the first pod can be ended before it has begun.
  EXPECT_THAT(log.starts("failing"), testing::IsSubsetOf(each_start(2, 2, 2)));
  const muster::Run failing = journal_of("WorkloadRun", "failing").value();
  for (const Job& job : failing.workflows[0].jobs)
    EXPECT_EQ(job.result->message, "the workload exited with status 7");
  EXPECT_THAT(leftovers(), IsEmpty());
  for (const Doc& job : client().list(crd::kind_of("Job"), {ns})) {
    EXPECT_TRUE(job["status"].has("result")) << to_json(job);
    EXPECT_FALSE(job["metadata"].has("finalizers")) << to_json(job);
  }
}

TEST_F(Crashes, DoNotBringBackAJobThatWasDeletedMeanwhile) {
  install_crds();
  start_operator();
  const StartLog log;
  create_workload("once", "n1", 1, log.framework("once", "sleep 9999 & wait"));
  ASSERT_TRUE(in_time([&] { return !log.starts("once").empty(); }));
  ASSERT_TRUE(
      in_time([&] { return journal_of("WorkloadRun", "once")->workflows[0].jobs.at(0).flight->created; }));
  kill_operator();
  kubectl({"delete", "jobs.batch", "--all", "--cascade=foreground"});
  start_operator();
  const Doc status = await_end("once");
  EXPECT_EQ(status["holds"].text(), "Failed CouldNotTest");
  EXPECT_THAT(status["summary"].text(), HasSubstr("its Job was deleted"));
  EXPECT_THAT(log.starts("once"), testing::SizeIs(1));
}

TEST_F(Crashes, InTheMiddleOfALargeEntryLeaveTheJournalAsItWas) {
  install_crds();
  create("Certification", "large", "categories: [{domain: a, variant: b}]");
  const kubernetes::RunScope site =
      kubernetes::site_of(client().get(crd::kind_of("Certification"), {ns, "large"}));
  muster::Run state{.cluster = Cluster({{.name = "n1"}}), .workflows = {{.spec = {.cohorts = {{}}}}}};
  runs::ObjectJournal first(client(), site, "key", {}, {});
  first.begin(state);
  std::string noise;
  while (noise.size() < 2'400'000) noise += fmt::format("{:016x}", random.next());
  state.workflows[0].jobs.push_back({.trial = {.nodes = {"n1"}}, .result = JobResult{.log_tail = noise}});
  first.record(state, {.jobs = {{0, 0}}});
  EXPECT_TRUE(journal_of("Certification", "large")->workflows[0].jobs.at(0).result->log_tail == noise);

  const std::vector<Doc> segments = client().list(kube::kConfigMaps, site.selection());
  ASSERT_GT(segments.size(), 2U);
  client().remove(kube::kConfigMaps, kube::key_of(segments.back()));
  runs::JournalReader reader(site, "key");
  reader.read(client());
  EXPECT_THAT(reader.run()->workflows[0].jobs, IsEmpty());
  state.status.warnings = {"after the crash"};
  runs::ObjectJournal second(client(), site, "key", reader.end(), {});
  second.record(state, {.status = true});
  EXPECT_TRUE(runs::JournalReader(site, "key").read(client()).status);

  // A second writer from the same place is fenced off.
  state.status.warnings = {"too late"};
  runs::ObjectJournal late(client(), site, "key", reader.end(), {});
  EXPECT_THROW(late.record(state, {.status = true}), kubernetes::Abandoned);
  EXPECT_THAT(journal_of("Certification", "large")->status.warnings, ElementsAre("after the crash"));
}

}  // namespace
}  // namespace muster::test
