#include "support/lab.h"
#include "support/muster.h"

namespace muster::test {
namespace {

using testing::Not;

/// The hosts' agents run as an ordinary user.
class CablesInLab : public MusterTest {
 protected:
  void SetUp() override {
    if (!require_lab("fabric", "root")) return;
    lab("fabric", {"reset"});
    plan = std::string(trim(lab("fabric", {"folder"}))) + "/cabling.csv";
    env["GLOO_SOCKET_IFNAME"] = "rail0,rail1";
    env["SLURM_CONF"] = folder.path("none");
  }

  Ended diagnose(Strings flags) {
    flags.insert(flags.begin(), {"diagnose", "--backend", "ssh", "--ssh", source_path("lab/fabric") + " ssh",
                                 "--hosts", "h[1-6]", "--category", "communication/cpu-all-reduce",
                                 "--max-bytes", "512K", "-o", "json"});
    return muster(flags);
  }

  std::string plan;
};

TEST_F(CablesInLab, ASoundFabricPassesWithEveryCableFilled) {
  const Ended ended = diagnose({"--inventory", plan, "--saturate-uplinks"});
  EXPECT_EQ(ended.status, 0) << ended.output;
  EXPECT_THAT(ended.json()["summary"].text(), Not(testing::ContainsRegex("cable|uplink")));
}

TEST_F(CablesInLab, NamesBothEndsAndARetestProvesTheRepair) {
  lab("fabric", {"cap", "leaf2-r1:swp4", "50mbit"});
  lab("fabric", {"loss", "leaf1-r0:swp5", "10", "6000"});
  lab("fabric", {"loss", "h5:rail1", "2"});
  const Ended ended = diagnose({"--inventory", plan, "--saturate-uplinks"});
  ASSERT_THAT(
      ended.named("findings"),
      testing::UnorderedElementsAre("leaf2-r1:swp4 Slow", "leaf1-r0:swp5 PacketLoss", "h5 rail1 PacketLoss"))
      << ended.output;
  const Doc report = ended.json();
  for (const Doc& finding : report["findings"].items()) {
    if (finding["reason"].text() == "Slow") {
      EXPECT_EQ(finding["peer"].text(), "spine1:swp8");
      EXPECT_NEAR(finding["slowdown"].number(), 0.5, 0.1);
    } else if (finding["kind"].text() == "cable") {
      EXPECT_EQ(finding["direction"].text(), "spine2:swp1 to leaf1-r0:swp5");
      EXPECT_THAT(finding["message"].text(), HasSubstr("under load"));
    }
  }
  EXPECT_THAT(muster({"report", "-o", "html"}).output, HasSubstr("× leaf2-r1:swp4 to spine1:swp8"));
  lab("fabric", {"reset"});
  lab("fabric", {"cap", "leaf2-r1:swp4", "50mbit"});
  EXPECT_EQ(muster({"retest", "leaf2-r1:swp4"}).status, 1);
  lab("fabric", {"reset"});
  const Ended repaired = muster({"retest", "leaf2-r1:swp4"});
  EXPECT_EQ(repaired.status, 0) << repaired.output << repaired.errors;
  EXPECT_THAT(muster({"convictions"}).output,
              testing::AllOf(Not(HasSubstr("leaf2-r1:swp4")), HasSubstr("leaf1-r0:swp5")));
}

TEST_F(CablesInLab, WithoutAPlanACableHasItsAddresses) {
  lab("fabric", {"loss", "leaf2-r0:swp3", "5"});
  const Doc findings = diagnose({}).json()["findings"];
  ASSERT_EQ(findings.items().size(), 1) << findings.items().size();
  EXPECT_EQ(findings.items()[0]["direction"].text(), "10.69.2.2 to 10.69.2.3");
}

TEST_F(CablesInLab, SwitchesThatAnswerByTheirRouteLeaveParallelCablesTogether) {
  lab("fabric", {"answers", "route"});
  lab("fabric", {"loss", "spine1:swp5", "20"});
  const Ended ended = diagnose({"--inventory", plan});
  EXPECT_THAT(ended.named("findings"),
              testing::UnorderedElementsAre("leaf2-r0:swp3 PacketLoss", "leaf2-r0:swp4 PacketLoss"))
      << ended.output;
}

TEST_F(CablesInLab, AHostsFirewallIsNoCable) {
  lab("fabric", {"filter", "h3", "input", "ip protocol udp"});
  const Ended ended = diagnose({"--inventory", plan});
  EXPECT_THAT(ended.named("findings"), IsEmpty());
  EXPECT_THAT(ended.output, HasSubstr("h3 can reach the switch and receive no probe"));
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("not every cable was probed"));
}

}  // namespace
}  // namespace muster::test
