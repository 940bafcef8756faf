// The files in kueue/ are Workloads as Kueue 0.19.2 left them.

#include "backends/kubernetes/kueue.h"

#include "backends/kubernetes/ranking.h"
#include "base/files.h"
#include "operator/runs/planned.h"
#include "support/paths.h"

namespace muster::test {
namespace {

using kubernetes::PodState;

std::vector<Doc> queued_jobs(const std::string& more) {
  const Created made(
      "image: x, numNodes: 2, gangScheduler: {schedulerName: kueue}, framework: {exec: {command: [x]}}" +
          more,
      gpu_nodes(2));
  return kubernetes::jobs_for_kueue(made.job, {{"host-1", 8}, {"host-2", 8}});
}

TEST(Kueue, PodsThatFillTheirNodesAreOneGangConfinedToThem) {
  const std::vector<Doc> jobs = queued_jobs("");
  ASSERT_EQ(jobs.size(), 1);
  const Doc& pod = jobs[0]["spec"]["template"]["spec"];
  EXPECT_THAT(to_json(pod["affinity"]), HasSubstr(R"("values":["host-1","host-2"])"));
  EXPECT_THAT(to_json(Created::first_with(pod["containers"].items()[0]["env"], "name", "MUSTER_NODE_RANK")),
              HasSubstr("muster.dev/rank"));
}

TEST(Kueue, PodsOfWhichTwoFitANodeGetAJobEach) {
  const std::vector<Doc> jobs = queued_jobs(", gpusPerNode: 4");
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(jobs[1]["spec"]["completions"].integer(), 1);
  EXPECT_THAT(to_json(jobs[1]["spec"]["template"]["spec"]["affinity"]), HasSubstr(R"("values":["host-2"])"));
  EXPECT_EQ(kubernetes::read_pod(jobs[1]["spec"]["template"]).index, 1);
}

TEST(Kueue, APodTakesTheRankOfItsNodeAndAnotherProcessFindsTheSame) {
  const auto labels_of = [](size_t rank) { return Labels{{"host", std::to_string(rank)}}; };
  const auto sent_to = [](size_t index, const char* host) {
    return PodState{.name = fmt::format("p{}", index), .index = index, .node_selector = {{"host", host}}};
  };
  kubernetes::Ranking first(3, labels_of);
  EXPECT_EQ(first.choose(sent_to(0, "2")), 2);
  EXPECT_EQ(first.choose(sent_to(1, "2")), std::nullopt);
  std::map<size_t, PodState> pods = {{0, sent_to(0, "2")}, {1, sent_to(1, "0")}, {2, sent_to(2, "1")}};
  pods[0].rank = 2;
  kubernetes::Ranking second(3, labels_of);
  const auto arranged = second.arrange(pods);
  ASSERT_EQ(arranged.size(), 3);
  EXPECT_EQ(arranged.at(2).name, "p0");
  EXPECT_EQ(second.choose(pods[1]), 0);
  EXPECT_EQ(second.choose(pods[2]), 1);
}

TEST(Kueue, ItsOwnWordsSayWhyAJobWaits) {
  for (const auto& [name, words] : {std::pair("no-queue", "LocalQueue nosuch doesn't exist"),
                                    {"stopped-queue", "ClusterQueue tas-real is inactive"}}) {
    Doc workload =
        parse_json(read_file(source_path(fmt::format("tests/operator/runs/kueue/{}.json", name))), name);
    kubernetes::trim_workload(workload);
    EXPECT_EQ(workload["words"].text(), words);
    EXPECT_NE(workload["job"].text(), "");
  }
}

}  // namespace
}  // namespace muster::test
