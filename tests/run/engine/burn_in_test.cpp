#include <fmt/core.h>

#include <algorithm>

#include "run/engine/harness.h"

namespace muster::test {
namespace {

Duration asked_duration(const Launch& launch) {
  const auto flag = std::ranges::find(launch.command->words, "--duration");
  return flag == launch.command->words.end() ? 10s : parse_duration(flag[1]);
}

/// What the probe prints for two windows; `gemm` gives a node's figure in the second.
Behaviour burning(const Launch& launch, double bus_bandwidth,
                  const std::function<double(const std::string&)>& gemm) {
  std::string output = fmt::format(
      "# muster figure metric=busBandwidthGBps value=400 window=1\n# muster figure metric=busBandwidthGBps "
      "value={} window=2\n",
      bus_bandwidth);
  for (size_t i = 0; i < launch.nodes.size(); ++i) {
    output.insert(0, fmt::format("# muster start node={} nodes={} test=burn-in\n", i, launch.nodes.size()));
    output += fmt::format(
        "# muster figure node={0} device=gpu0 metric=gemmTFLOPs value=700 window=1\n"
        "# muster figure node={0} device=gpu0 metric=gemmTFLOPs value={1} window=2\n# muster done node={0} "
        "check=passed\n",
        i, gemm(launch.nodes[i]));
  }
  return {.output = output, .takes = asked_duration(launch)};
}

std::string burn_in(const std::string& options) {
  return "{categories: [{domain: stress, variant: burn-in}], " + options + "}";
}

TEST(BurnIn, LoadsEveryNodeForTheWholeDuration) {
  const Result result =
      certify(burn_in("duration: 24h, nodesPerJob: 2"), "n[1-5] gpus=1",
              [](const Launch& launch) { return burning(launch, 400, [](auto&) { return 700; }); });
  std::map<std::string, Duration> load;
  for (const Launch& launch : result.launches) {
    for (const std::string& node : launch.nodes) load[node] += asked_duration(launch);
  }
  EXPECT_EQ(load.size(), 5);
  EXPECT_THAT(load, testing::Each(testing::Pair(testing::_, 24h)));
  // Two short rounds of pairs follow.
  EXPECT_EQ(*result.run.status.ended, Time(24h + 2min));
  EXPECT_EQ(result.outcome(), "passed");
}

TEST(BurnIn, OneBadWindowIsRetriedAndNotForgotten) {
  const Result result = certify(burn_in("duration: 1h"), "n[1-4] gpus=1", [](const Launch& launch) {
    return burning(launch, 400,
                   [&](const std::string& node) { return launch.round == 3 && node == "n2" ? 300 : 700; });
  });
  EXPECT_EQ(result.outcome(), "passed");
  EXPECT_THAT(result.warnings(), Contains(HasSubstr("300.0 on gpu0 in window 2")));
  EXPECT_EQ(result.job(6)["nodes"].items().size(), 4) << "the bad segment does not count";
}

TEST(BurnIn, AGpuThatSlowsDownFailsAndTheRestGoOnWithoutItsNode) {
  const Result result = certify(burn_in("duration: 1h"), "n[1-4] gpus=1", [](const Launch& launch) {
    return burning(launch, 400,
                   [&](const std::string& node) { return launch.round >= 3 && node == "n2" ? 300 : 700; });
  });
  EXPECT_THAT(result.findings(), ElementsAre("n2 gpu0 Slow"));
  EXPECT_THAT(result.report["findings"].items().at(0)["message"].text(),
              HasSubstr("300.0 on gpu0 in window 2"));
  EXPECT_EQ(result.groups.back(), "n[1,3-4]");
  EXPECT_EQ(result.report["nodes"]["passed"].integer(), 3);
}

TEST(BurnIn, AGroupThatFailsWithNobodyToBlameIsHalvedDownToAPairAndThenDiagnosed) {
  const Result result =
      certify(burn_in("duration: 1h, thresholds: {busBandwidthGBps: value > 300}"), "n[1-16] gpus=1",
              [](const Launch& launch) {
                return burning(launch, contains(launch.nodes, "n6") ? 200 : 400, [](auto&) { return 700; });
              });
  EXPECT_THAT(result.groups, Contains("n[5-6]"));
  EXPECT_THAT(result.findings(), ElementsAre("n6 ValidationFailed"));
  EXPECT_EQ(result.report["nodes"]["passed"].integer(), 15);
}

TEST(BurnIn, ANodeThatLosesItsPartnerBurnsInBesideAnother) {
  const Result result =
      certify(burn_in("duration: 1h, nodesPerJob: 2"), "n[1-4] gpus=1", [](const Launch& launch) {
        return burning(launch, 400, [](const std::string& node) { return node == "n1" ? 300 : 700; });
      });
  EXPECT_THAT(result.findings(), ElementsAre("n1 gpu0 Slow"));
  EXPECT_THAT(result.untested(), IsEmpty());
  Duration load{};
  for (const Launch& launch : result.all_launches) {
    EXPECT_NE(launch.nodes, Strings{"n2"});
    if (contains(launch.nodes, "n2") && !contains(launch.nodes, "n1")) load += asked_duration(launch);
  }
  EXPECT_GE(load, 1h);
}

TEST(BurnIn, ANodeWhoseGpuIsInUseIsNotTestedAndTheRestAre) {
  const Result result = certify(burn_in("duration: 20m"), "n[1-3] gpus=1", [](const Launch& launch) {
    const auto busy = std::ranges::find(launch.nodes, "n2");
    if (busy == launch.nodes.end()) return burning(launch, 400, [](auto&) { return 700; });
    return Behaviour{fmt::format("# muster start node={0} nodes={1} test=burn-in\n"
                                 "# muster error node={0} device=gpu0 class=busy message=in use\n",
                                 busy - launch.nodes.begin(), launch.nodes.size()),
                     3};
  });
  EXPECT_EQ(result.outcome(), "could-not-test");
  EXPECT_THAT(result.untested(), ElementsAre("n2 GpuBusy"));
  EXPECT_EQ(result.report["nodes"]["passed"].integer(), 2);
}

}  // namespace
}  // namespace muster::test
