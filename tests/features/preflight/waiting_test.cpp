// What a group waits for, by the simulator's clock.

#include "run/plan/preflight/head_start.h"
#include "run/plan/preflight/readings.h"
#include "simulated_check.h"

namespace muster::test {
namespace {

const Job& first_job(const SimulatedCheck& check, const std::string& nodes) {
  const auto found = std::ranges::find(check.jobs(), nodes,
                                       [](const Job& job) { return compress_hostlist(job.trial.nodes); });
  return check.jobs().at(found - check.jobs().begin());
}

const JobResult& first_run(const SimulatedCheck& check, const std::string& nodes) {
  return first_job(check, nodes).result.value();
}

TEST(PreflightWaiting, AGroupWaitsForNoGroupOnOtherNodes) {
  const SimulatedCheck check(with_fault(kSixteen, "kind: slow-nic, node: node-001, factor: 0.002"),
                             kThreeWay);
  const JobResult& held_up = first_run(check, "node-[001-004]");
  EXPECT_GT(first_job(check, "node-[009,013]").round, first_job(check, "node-[001-004]").round);
  EXPECT_LT(first_run(check, "node-[009,013]").ended, held_up.ended);
  EXPECT_GE(first_run(check, "node-[001,005]").started, held_up.ended);
}

TEST(PreflightWaiting, AGroupWaitsForNoOtherNodesCheck) {
  const SimulatedCheck check(with_fault(kSixteen, "kind: hang, node: node-001"), kThreeWay,
                             {.budget = std::chrono::minutes(3)});
  EXPECT_EQ(check.verdict(), "node-001 JobTimedOut") << check.text();
  const Time hung_until = first_run(check, "node-001").ended;
  // The last two stand behind groups of node-001 in their nodes' queues.
  for (const char* group : {"node-[009-012]", "node-[005,009]", "node-[002,006]"}) {
    EXPECT_TRUE(first_run(check, group).workload_succeeded) << group;
    EXPECT_LT(first_run(check, group).ended, hung_until) << group;
  }
}

TEST(PreflightWaiting, OtherNodesGroupsDoNotWaitForTheRetestOfACheckThatHung) {
  const SimulatedCheck check(with_fault(kSixteen, "kind: hang, node: node-001"), kThreeWay);
  EXPECT_EQ(check.verdict(), "node-001 JobTimedOut") << check.text();
  const auto retest =
      std::ranges::find(check.jobs(), "retest", [](const Job& job) { return job.trial.purpose; });
  const auto group =
      std::ranges::find(check.jobs(), "dp/16-23", [](const Job& job) { return job.trial.domain; });
  ASSERT_TRUE(retest != check.jobs().end() && group != check.jobs().end());
  EXPECT_EQ(retest->trial.nodes, Strings{"node-001"});
  EXPECT_LT(group->result->ended, retest->result->ended);
}

TEST(PreflightWaiting, ANodeRunsItsOwnCheckFirstAndThenOneThingAtATime) {
  const SimulatedCheck check(with_fault(kSixteen + ", noise: 0.05", "kind: slow-gpu, node: node-006"),
                             kThreeWay + ", ep: 2");
  std::map<std::string, std::map<Time, const Job*>> by_node;
  for (const Job& job : check.jobs()) {
    for (const std::string& node : job.trial.nodes)
      ASSERT_TRUE(by_node[node].emplace(job.result->started, &job).second);
  }
  ASSERT_EQ(by_node.size(), 16);
  for (const auto& [node, jobs] : by_node) {
    EXPECT_EQ(jobs.begin()->second->trial.purpose, "node") << node;
    Time free;
    for (const auto& [started, job] : jobs)
      EXPECT_GE(started, std::exchange(free, job->result->ended)) << job->name;
  }
}

TEST(PreflightWaiting, NoGroupStartsOnANodeWhoseCheckHangsOrGivesWrongData) {
  for (const std::string fault : {"hang", "wrong-data"}) {
    const SimulatedCheck check(with_fault(kSixteen, "node: node-002, kind: " + fault), kThreeWay);
    size_t called_off = 0;
    for (const Job& job : check.jobs()) {
      if (job.trial.domain.empty() || !contains(job.trial.nodes, "node-002")) continue;
      EXPECT_EQ(job.attempts, 0) << fault << " " << job.trial.domain;
      ++called_off;
    }
    EXPECT_GE(called_off, 3) << fault;
  }
}

TEST(PreflightWaiting, WhileNobodyStragglesEachNodeTakesItsGroupsInOrder) {
  const SimulatedCheck check(with_fault(kSixteen, "kind: dead-nic, node: node-002"), kThreeWay + ", ep: 2");
  std::map<std::string, Time> latest;
  for (const Job& job : check.jobs()) {
    for (const std::string& node : job.trial.nodes)
      EXPECT_GT(job.result->started, std::exchange(latest[node], job.result->started)) << job.name;
  }
}

TEST(PreflightWaiting, AGangEightTimesAsLargeTakesHardlyLonger) {
  for (const std::string& layout : {kThreeWay, kThreeWay + ", ep: 16, etp: 1"}) {
    const auto seconds = [&](const std::string& racks) {
      const SimulatedCheck check("nodesPerRack: 16, noise: 0.03, racks: " + racks, layout);
      EXPECT_EQ(check.verdict(), "passed");
      return to_seconds(check.summary().took);
    };
    EXPECT_LT(seconds("32"), 1.5 * seconds("4")) << layout;
  }
}

TEST(PreflightWaiting, AnUplinksLoadIsWhatRanAtTheSameTimeWhateverTheRounds) {
  const SimulatedCheck check(kSixteen, kThreeWay);
  const preflight::CheckList check_list(check.run.workflows[0].spec, check.run.cluster);
  const auto flows = [&](const std::vector<std::tuple<int, int, int>>& rounds_and_times) {
    std::vector<Job> jobs;
    jobs.reserve(rounds_and_times.size());
    for (const auto& [round, start, end] : rounds_and_times) {
      jobs.push_back({.round = round,
                      .trial = {.nodes = {"node-001", "node-005"}},
                      .result = JobResult{.outcome = Outcome::kPassed,
                                          .reason = Reason::kPassed,
                                          .started = Time(Duration(start)),
                                          .ended = Time(Duration(end))}});
    }
    std::vector<int> all;
    for (const diagnosis::Sample& sample : preflight::samples_for(check_list, {jobs, {}}))
      all.push_back(sample.crossings.at(0).flows);
    return all;
  };
  EXPECT_THAT(flows({{1, 0, 5}, {1, 5, 10}}), testing::ElementsAre(1, 1));
  EXPECT_THAT(flows({{1, 0, 10}, {2, 0, 4}, {3, 5, 9}, {4, 10, 12}}), testing::ElementsAre(2, 2, 2, 1));
}

TEST(PreflightWaiting, ARunThatWasCutShortResumesInEveryRoundThatWasUnderWay) {
  const std::string cluster = with_fault(kSixteen, "kind: slow-nic, node: node-001, factor: 0.002");
  SimulatedCheck check(cluster, kThreeWay, {.budget = std::chrono::minutes(30)});
  ASSERT_EQ(check.verdict(), "node-001 Slow");
  const size_t planned = check.jobs().size();

  // As an interrupt leaves it while the slow group holds up some nodes, and the others are rounds ahead.
  const Time cut = first_run(check, "node-[009,013]").started + Duration(1);
  Workflow& workflow = check.run.workflows[0];
  workflow.conclusion.reset();
  const int batch = first_job(check, "node-[009,013]").trial.iteration;
  std::erase_if(workflow.jobs, [&](const Job& job) { return job.trial.iteration > batch; });
  std::set<int> open_rounds;
  for (Job& job : workflow.jobs) {
    if (job.result->ended <= cut) continue;
    open_rounds.insert(job.round);
    job.result = JobResult{.reason = Reason::kInterrupted};
  }
  ASSERT_GT(open_rounds.size(), 1);

  check.carry_out(*SimulatedCheck::simulator(cluster));
  EXPECT_EQ(check.verdict(), "node-001 Slow");
  EXPECT_EQ(check.jobs().size(), planned);
  for (const Job& job : check.jobs()) EXPECT_NE(job.result->reason, Reason::kInterrupted) << job.name;
}

TEST(HeadStart, OnlyRunsThatTheFinalPlanWouldHaveMadeCount) {
  const SimulatedCheck early(kSixteen, kThreeWay);
  const auto counted = [&](const std::string& layout, const preflight::PreflightSettings& settings = {},
                           const std::vector<Job>& jobs = {}) {
    const SimulatedCheck last(kSixteen, layout, settings);
    const WorkflowSpec& workflow = last.run.workflows[0].spec;
    std::map<std::string, int> kinds;
    for (const Job& job : jobs_that_count(early.run.workflows[0].spec, jobs.empty() ? early.jobs() : jobs,
                                          workflow, last.run.cluster))
      ++kinds[workflow.cohorts[job.trial.cohort].traffic.kind];
    // How many pairs it takes to try every link is the planner's business.
    kinds.erase("links");
    return kinds;
  };
  using Kinds = std::map<std::string, int>;
  EXPECT_EQ(counted(kThreeWay), (Kinds{{"nodes", 16}, {"tp", 16}, {"dp", 4}, {"pp", 12}}));
  EXPECT_EQ(counted("framework: megatron, tp: 8, pp: 2"), (Kinds{{"nodes", 16}, {"tp", 16}}));
  EXPECT_EQ(counted(kThreeWay, {.max_bytes = 1 << 20}), (Kinds{{"nodes", 16}}));
  EXPECT_EQ(counted(kThreeWay + ", traffic: {dp: {threshold: value > 1}}"),
            (Kinds{{"nodes", 16}, {"tp", 16}, {"pp", 12}}));

  std::vector<Job> cut_short = early.jobs();
  cut_short[0].result = JobResult{.reason = Reason::kAgentLost};
  cut_short[1].result = JobResult{.reason = Reason::kNotReached};
  cut_short[2].result.reset();
  EXPECT_EQ(counted(kThreeWay, {}, cut_short)["nodes"], 13);
}

}  // namespace
}  // namespace muster::test
