#include "support/muster.h"

namespace muster::test {
namespace {

/// Debian's ibsim, OpenSM and ibqueryerrors are real. The nodes are played, and talk over loopback.
class PortCounters : public MusterTest {
 protected:
  Ended diagnose(const std::string& before, const std::string& after) {
    folder.write("before", before);
    folder.write("after", after);
    const Strings own = std::exchange(
        program, {source_path("tests/run/cables/infiniband/subnet.sh"), folder.path(), build_path("muster")});
    Ended ended = muster({"diagnose", "--backend", "local", "--inventory", "fabric.txt", "--category",
                          "communication/cpu-all-reduce", "--max-bytes", "64K", "-o", "json"});
    program = own;
    return ended;
  }

  Ended check_saved() {
    return muster({"topology", "check", folder.path("fabric.txt"), folder.path("before.txt"),
                   folder.path("after.txt"), "-o", "json"});
  }
};

TEST_F(PortCounters, ACableWhoseErrorsGrowDuringTheRunIsNamed) {
  const Ended ended = diagnose(
      "\"leaf2\"[4] PortCounters.SymbolErrorCounter=500\n",
      "\"leaf2\"[4] PortCounters.SymbolErrorCounter=560\n\"leaf1\"[2] PortCounters.LinkDownedCounter=1\n");
  ASSERT_THAT(ended.named("findings"),
              testing::UnorderedElementsAre("leaf2:4 LinkErrors", "n2 mlx5_0 LinkDown"))
      << ended.output << ended.errors;
  const Doc report = ended.json();
  for (const Doc& finding : report["findings"].items()) {
    if (finding["kind"].text() != "cable") continue;
    EXPECT_EQ(finding["direction"].text(), "spine2:2 to leaf2:4");
    EXPECT_THAT(finding["ticket"]["peerPortGuid"].text(), testing::StartsWith("0x00"));
    EXPECT_THAT(finding["ticket"]["fence"].text(), testing::MatchesRegex("ibportstate [0-9]+ 2 disable"));
  }
  EXPECT_THAT(check_saved().named("findings"),
              testing::UnorderedElementsAre("leaf2:4 LinkErrors", "n2:mlx5_0 LinkDown"));
}

TEST_F(PortCounters, OldErrorsCongestionAndAStrayErrorAreNoFault) {
  const Ended ended = diagnose(
      "\"leaf2\"[4] PortCounters.SymbolErrorCounter=5000\n\"leaf2\"[3] PortCounters.LinkDownedCounter=7\n",
      "\"leaf1\"[3] PortCounters.PortXmitWait=900000\n\"leaf1\"[3] PortCounters.PortXmitDiscards=4000\n"
      "\"leaf1\"[4] PortCounters.SymbolErrorCounter=1\n");
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  EXPECT_THAT(logs_of(ended), HasSubstr("PortXmitWait == 900000"));
  EXPECT_EQ(check_saved().status, 0);
}

}  // namespace
}  // namespace muster::test
