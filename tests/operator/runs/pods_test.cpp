// What pods' statuses and logs are taken to mean.

#include <sys/socket.h>

#include <filesystem>

#include "backends/common/session.h"
#include "backends/kubernetes/log_reader.h"
#include "backends/kubernetes/rights.h"
#include "clients/kube/object.h"
#include "operator/runs/planned.h"

namespace muster::test {
namespace {

using kubernetes::PodStage;

kubernetes::PodStatus standing_of(const std::string& status, const std::string& metadata = "") {
  Doc pod =
      yaml(fmt::format("{{metadata: {{{}}}, spec: {{nodeName: n1}}, status: {{{}}}}}", metadata, status));
  kubernetes::trim_pod(pod);
  return kubernetes::read_pod(pod).standing;
}

std::string container(const std::string& state) {
  return "containerStatuses: [{name: node, state: {" + state + "}}]";
}

TEST(PodStates, OnlyAWorkloadsOwnExitIsEvidence) {
  const kubernetes::PodStatus failed =
      standing_of("phase: Failed, " + container("terminated: {exitCode: 7, reason: Error}"));
  EXPECT_EQ(failed.stage, PodStage::kExited);
  EXPECT_EQ(failed.exit_code, 7);
  for (const std::string& status : {
           container("terminated: {exitCode: 128, reason: StartError}"),
           container("terminated: {exitCode: 137, reason: OOMKilled}"),
           container("waiting: {reason: InvalidImageName}"),
           "phase: Failed, reason: Evicted, " + container("terminated: {exitCode: 137}"),
           std::string("phase: Failed, reason: UnexpectedAdmissionError"),
           std::string("initContainerStatuses: [{name: i, state: {terminated: {exitCode: 1}}}]"),
       })
    EXPECT_EQ(standing_of(status).stage, PodStage::kBroken) << status;
}

TEST(PodStates, AWorkloadThatLeavesPolitelyWhenItIsPreemptedHasNotPassed) {
  const std::string done = "phase: Succeeded, " + container("terminated: {exitCode: 0}");
  EXPECT_EQ(standing_of(done).stage, PodStage::kExited);
  EXPECT_EQ(standing_of(done, "deletionTimestamp: now").stage, PodStage::kBroken);
  EXPECT_THAT(
      standing_of(done +
                  ", conditions: [{type: DisruptionTarget, status: 'True', reason: PreemptionByScheduler}]")
          .message,
      HasSubstr("PreemptionByScheduler"));
}

TEST(PodStates, ABusyRegistryIsWaitedForAndAMissingImageIsNot) {
  EXPECT_EQ(standing_of(container("waiting: {reason: ErrImagePull, message: pull QPS exceeded}")).stage,
            PodStage::kBlocked);
  EXPECT_EQ(standing_of(container("waiting: {reason: ErrImagePull, message: not found}")).stage,
            PodStage::kTroubled);
}

TEST(PodStates, ASidecarsEndIsNotTheWorkloads) {
  EXPECT_EQ(standing_of("containerStatuses: [{name: mesh, state: {terminated: {exitCode: 1}}}, "
                        "{name: node, state: {running: {}}}]")
                .stage,
            PodStage::kRunning);
}

TEST(NodeStates, AKubeletThatRestartsHasAMinuteAndOneThatIsSilentHasNone) {
  const auto fault_after = [](const char* status, int seconds) {
    constexpr const char* kSince = "2026-01-01T00:00:00Z";
    const Doc node = yaml(fmt::format(
        "status: {{conditions: [{{type: Ready, status: '{}', lastTransitionTime: '{}', reason: why}}]}}",
        status, kSince));
    return kubernetes::fault_of_node(node, kube::parse_time(kSince).value() + std::chrono::seconds(seconds));
  };
  EXPECT_EQ(fault_after("False", 59), "");
  EXPECT_EQ(fault_after("False", 60), "the node is NotReady: why");
  EXPECT_EQ(fault_after("Unknown", 0), "the node is NotReady: why");
  EXPECT_EQ(fault_after("True", 600), "");
}

TEST(Privileges, TheFlagIsNotAdvisedWhereALabelOverridesIt) {
  EXPECT_THAT(kubernetes::way_to_privileges({.ns = "team"}), HasSubstr("--allow-privileged team"));
  EXPECT_THAT(kubernetes::way_to_privileges({.ns = "team", .baseline = true}),
              testing::AllOf(HasSubstr("enforce=baseline"), Not(HasSubstr("--allow-privileged"))));
}

TEST(Agents, TakeOneDescriptorEach) {
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  Session session(std::chrono::seconds(1));
  const auto before = open_files();
  session.attach(Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)));
  EXPECT_EQ(open_files(), before + 1);
}

// NVCRE PR #31: nodes that were not on UTC gave no rows. #418: rows must count once, and all of them.
TEST(LogCursor, GivesEachLineOnceWhereverTheStreamBreaks) {
  const Strings lines = {
      "2026-08-06T09:30:31.128034512-07:00 a\n", "2026-08-06T09:30:32.000000001-07:00 same\n",
      "2026-08-06T09:30:32.000000001-07:00 same\n", "2026-08-06T09:30:32.999999999-07:00 \n",
      "2026-08-06T09:30:34.5-07:00 no line feed"};
  const std::map<std::string, size_t> first_since = {
      {"", 0}, {"2026-08-06T16:30:31Z", 0}, {"2026-08-06T16:30:32Z", 1}, {"2026-08-06T16:30:34Z", 4}};
  const std::string whole = join(lines, "");
  for (size_t cut = 0; cut <= whole.size(); ++cut) {
    kubernetes::LogCursor cursor(false);
    cursor.resume();
    std::string got = cursor.take(whole.substr(0, cut));
    const auto skipped = static_cast<ptrdiff_t>(first_since.at(cursor.resume()));
    for (const char c : join({lines.begin() + skipped, lines.end()}, "")) got += cursor.take({&c, 1});
    got += cursor.take_rest();
    ASSERT_EQ(got, "a\nsame\nsame\n\nno line feed\n") << "cut at " << cut;
  }
}

TEST(LogCursor, DropsTheKubeletsOwnComplaint) {
  kubernetes::LogCursor cursor(true);
  EXPECT_EQ(cursor.take("unable to retrieve container logs for x\n2026-01-01T00:00:00Z a\n"),
            "2026-01-01T00:00:00Z a\n");
}

}  // namespace
}  // namespace muster::test
