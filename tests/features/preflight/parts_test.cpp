#include "features/preflight/bundles.h"
#include "features/preflight/health_report.h"
#include "features/preflight/settings.h"
#include "features/preflight/slurm_step.h"
#include "model/groups/trees.h"

namespace muster::test {
namespace {

using testing::ElementsAre;

/// Each as "MEMBERS GROUPS SPLIT".
Strings bundled(const std::string& layout, const char* kind, const Roster& roster, int absent = -1) {
  std::vector<bool> present(roster.members.size(), true);
  if (absent >= 0) present[absent] = false;
  const GroupTree tree = tree_from(layout, roster);
  Strings lines;
  for (const preflight::Bundle& bundle : preflight::bundles_of(*tree.find(kind), roster, present))
    lines.push_back(format_ranks(bundle.members) + " " + join(bundle.groups, ",") + " " + bundle.split());
  return lines;
}

TEST(Bundles, GroupsOnTheSameNodesRunAtOnce) {
  EXPECT_THAT(bundled("{framework: megatron, tp: 2}", "dp", members(3, 4)),
              ElementsAre("0-2 dp/0,dp/1 0,1,0,1"));
  EXPECT_THAT(bundled("{framework: megatron, tp: 8}", "tp", members(4, 4)),
              ElementsAre("0-1 tp/0 ", "2-3 tp/1 "));
}

TEST(Bundles, AGroupThatStraddlesNodesUsesOnlyItsOwnRanks) {
  EXPECT_THAT(bundled("{framework: megatron, tp: 4}", "tp", members(2, 6)),
              ElementsAre("0 tp/0 0,0,0,0,-,-", "0-1 tp/1 -,-,-,-,0,0/0,0,-,-,-,-", "1 tp/2 -,-,0,0,0,0"));
}

TEST(Bundles, APipelineJoinsOnlyNeighboursAndNeverBridgesAGap) {
  const std::string layout = "{framework: megatron, tp: 2, pp: 4}";
  EXPECT_THAT(bundled(layout, "pp", members(4, 2)),
              ElementsAre("0-1 pp/0,pp/1 0,1", "1-2 pp/0,pp/1 0,1", "2-3 pp/0,pp/1 0,1"));
  EXPECT_THAT(bundled(layout, "pp", members(4, 2), 1), ElementsAre("2-3 pp/0,pp/1 0,1"));
}

TEST(Summaries, AlwaysFitATerminationMessageAndCountWhatTheyLeaveOut) {
  preflight::PreflightSummary summary{
      .result = Outcome::kFailed, .blocked = true, .message = std::string(5000, '\x01')};
  for (int i = 0; i < 3000; ++i) {
    summary.findings.push_back({.name = "node" + std::to_string(i), .message = std::string(900, 'x')});
    summary.untested.push_back({"other" + std::to_string(i)});
  }
  for (const bool plain : {false, true}) {
    if (plain) summary.message = "node0 is at fault";
    const std::string text = preflight::write_summary(summary);
    EXPECT_LE(text.size(), preflight::kMaxSummaryBytes);
    const preflight::PreflightSummary read = preflight::read_summary(text).value();
    EXPECT_EQ(preflight::exit_status_of(read), 1);
    EXPECT_EQ(read.findings.size() + read.untested.size() + read.omitted, 6000U);
    if (plain) {
      EXPECT_EQ(read.findings.at(0).name, "node0");
    }
  }
  for (const char* text : {"", "Killed", "[1]", R"({"result": "maybe"})"})
    EXPECT_FALSE(preflight::read_summary(text)) << text;
}

Environment step_env(const std::string& tasks) {
  return {{"SLURM_STEP_NODELIST", "localhost,b,c"},
          {"SLURM_STEP_TASKS_PER_NODE", tasks},
          {"SLURMD_NODENAME", "b"},
          {"SLURM_PROCID", "1"}};
}

/// Each has four GPUs.
preflight::Arrivals arrived(const std::map<std::string, int>& tasks) {
  preflight::Arrivals arrivals;
  for (const auto& [name, task] : tasks) {
    arrivals.greetings[name] = Doc::object({{"task", task}});
    arrivals.gpus[name] = 4;
  }
  return arrivals;
}

std::string ranks_by_node(const preflight::Meeting& meeting, const preflight::Arrivals& arrivals) {
  Strings parts;
  for (const GangMember& member : meeting.seat(arrivals).map.roster.members)
    parts.push_back(member.node + ":" + format_ranks(member.ranks));
  return join(parts, " ");
}

TEST(SlurmSteps, RanksFollowTheTasksAndNotTheNames) {
  const preflight::Meeting one_each = preflight::meeting_of_step(step_env("1(x3)"), {}, {});
  EXPECT_EQ(ranks_by_node(one_each, arrived({{"localhost", 2}, {"b", 1}, {"c", 0}})),
            "c:0-3 b:4-7 localhost:8-11");
  EXPECT_EQ(ranks_by_node(one_each, arrived({{"localhost", 0}, {"c", 2}})), "localhost:0-3 b:4-7 c:8-11")
      << "b never came";
  const preflight::Meeting cyclic = preflight::meeting_of_step(step_env("2(x2),1"), {}, {});
  EXPECT_EQ(
      ranks_by_node(cyclic, arrived({{"localhost", 0}, {"b", 1}, {"c", 2}, {"localhost+1", 3}, {"b+1", 4}})),
      "localhost:0,3 b:1,4 c:2");
}

TEST(SlurmSteps, ThatContradictThemselvesAreRefused) {
  EXPECT_THAT(refusal([] { preflight::meeting_of_step(step_env("1(x2)"), {}, {}); }),
              HasSubstr("does not agree"));
  EXPECT_THAT(refusal([] { preflight::meeting_of_step(step_env("1(x"), {}, {}); }),
              HasSubstr("not a list such as"));
  EXPECT_THAT(refusal([] { preflight::meeting_of_step(step_env("2(x3)"), {}, {.ranks_per_node = 8}); }),
              HasSubstr("--ntasks-per-node 1"));
}

TEST(SlurmSteps, EachNodeHoldsAsManyRanksAsItWasGivenGpus) {
  Environment env = step_env("1(x3)");
  env["SLURM_GPUS_ON_NODE"] = "2";
  const preflight::Meeting meeting = preflight::meeting_of_step(env, {}, {});
  preflight::Arrivals arrivals = arrived({{"localhost", 0}, {"c", 2}});
  arrivals.greetings["b"] = meeting.greeting;
  arrivals.greetings["c"].set("gpus", 8);
  EXPECT_EQ(ranks_by_node(meeting, arrivals), "localhost:0-3 b:4-5 c:6-13");
  EXPECT_THAT(meeting.seat(arrivals).warnings, ElementsAre(HasSubstr("localhost: it shows fewer GPUs")));
}

TEST(SlurmSteps, ALayoutIsRefusedOnlyIfEveryNodesRanksAreCertain) {
  const preflight::Meeting meeting = preflight::meeting_of_step(
      step_env("1(x3)"), read_layout("{framework: megatron, tp: 8}", "layout"), {});
  preflight::Arrivals arrivals = arrived({{"localhost", 0}, {"b", 1}, {"c", 2}});
  const auto seat = [&] { meeting.seat(arrivals); };
  EXPECT_THAT(refusal(seat), HasSubstr("12, is not divisible"));
  arrivals.gpus = {{"localhost", 8}, {"b", 7}, {"c", 8}};
  EXPECT_EQ(ranks_by_node(meeting, arrivals), "localhost:0-7 b:8-15 c:16-23");
  arrivals.gpus["b"] = 4;
  EXPECT_THAT(seat, testing::ThrowsMessage<preflight::MembersMissing>(HasSubstr("b: it shows fewer GPUs")));
  arrivals.gpus.clear();
  arrivals.not_ready["localhost"] = "no probe";
  EXPECT_THAT(
      seat, testing::ThrowsMessage<preflight::MembersMissing>(HasSubstr("its ranks are unknown: no probe")));
}

// NVSentinel 1363: a diagnostic that was merely busy was reported as fatal.
TEST(HealthReports, ANodeThatCouldNotBeTestedIsNeitherClearedNorActedOn) {
  for (const Outcome result : {Outcome::kCouldNotTest, Outcome::kFailed}) {
    const nvsentinel::HealthEvent event =
        preflight::health_of_node({.result = result, .untested = {{"n1", Reason::kGpuBusy}}}, "n1");
    EXPECT_FALSE(event.healthy || event.fatal);
    EXPECT_EQ(event.advice, nvsentinel::Advice::kNone);
    EXPECT_TRUE(event.skip_quarantine);
    EXPECT_THAT(event.codes, ElementsAre("CouldNotTest"));
  }
}

}  // namespace
}  // namespace muster::test
