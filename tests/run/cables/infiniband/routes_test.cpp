#include "base/files.h"
#include "base/forwarding.h"
#include "support/muster.h"

namespace muster::test {
namespace {

/// The subnet and its routes are ibsim's and OpenSM's. The runs are played, by what ibtracert says of their
/// way.
class ForwardingRoutes : public MusterTest {
 protected:
  /// Four leaves of four hosts on each of two rails. `command` comes after the tables are saved.
  Ended in_subnet(const std::string& slow, const std::string& command) {
    folder.write("slow", slow);
    const Strings own = std::exchange(
        program, {source_path("tests/run/cables/infiniband/subnet.sh"), folder.path(), "bash", "-c"});
    env["SUBNET"] = "4 4 2";
    env["MUSTER"] = build_path("muster");
    env["LAUNCHER"] = source_path("tests/run/cables/infiniband/routed-run.sh");
    Ended ended = muster({R"(ibsim-run dump_fts >routes.txt 2>/dev/null
                             diagnose() { "$MUSTER" diagnose --backend command --launcher "$LAUNCHER" --gpus-per-node 2 \
                               --category communication/nccl-all-reduce --inventory fabric.txt --saturate-uplinks -o json "$@"; }
                            )" +
                          command});
    program = own;
    return ended;
  }
};

TEST_F(ForwardingRoutes, ASlowCableThatCountsNoErrorIsNamedAndARetestProvesItsRepair) {
  const Ended ended = in_subnet("leaf6:7\nspine3:6\n", R"(
      diagnose --inventory routes.txt
      "$MUSTER" retest leaf6:7 >retests; echo "exit $?" >>retests
      : >slow
      "$MUSTER" retest leaf6:7 >>retests; echo "then $?" >>retests)");
  ASSERT_THAT(ended.named("findings"), testing::ElementsAre("leaf6:7 Slow")) << ended.output << ended.errors;
  const Doc finding = ended.json()["findings"].items()[0];
  EXPECT_EQ(finding["peer"].text(), "spine3:6");
  EXPECT_EQ(finding["direction"].text(), "both");
  EXPECT_NEAR(finding["slowdown"].number(), 0.5, 0.02);
  EXPECT_THAT(read_file(folder.path("retests")), testing::AllOf(HasSubstr("exit 1"), HasSubstr("then 0")));
}

TEST_F(ForwardingRoutes, ASlowHostIsNotTheCableThatOnlyItsTrafficTakes) {
  const Ended ended = in_subnet("n7 mlx5_1:1\nleaf6:3\n", "diagnose --inventory routes.txt");
  EXPECT_THAT(ended.named("findings"), testing::ElementsAre("n7 Slow")) << ended.output << ended.errors;
}

TEST_F(ForwardingRoutes, ASoundSubnetPassesWithEveryCableTimed) {
  const Ended ended = in_subnet("", "diagnose --inventory routes.txt");
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  EXPECT_THAT(ended.json()["summary"].text(), testing::Not(HasSubstr("cable")));
}

TEST_F(ForwardingRoutes, WithoutThemAPassSaysWhatItLacks) {
  const Ended ended = in_subnet("", "diagnose");
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("not every cable was probed"));
  EXPECT_THAT(ended.output, HasSubstr("add the output of dump_fts"));
}

TEST_F(ForwardingRoutes, TheProbeReadsWhatEachToolSaves) {
  env["PROBE"] = build_path("muster-probe");
  const Ended ended = in_subnet("", R"sh(
      ibsim-run "$PROBE" routes | sed -n 's/^# muster routes //p'
      ibsim-run ibroute "$(sed -n 's/^Switch.*"leaf1".* lid \([0-9]*\).*/\1/p' fabric.txt)" >leaf1.txt)sh");
  const ForwardingTables live = read_forwarding_tables(ended.output);
  EXPECT_EQ(live.size(), 12) << ended.errors;
  EXPECT_EQ(live, read_forwarding_tables(read_file(folder.path("routes.txt"))));
  const ForwardingTables one = read_forwarding_tables(read_file(folder.path("leaf1.txt")));
  ASSERT_EQ(one.size(), 1);
  EXPECT_EQ(one.begin()->second, live.at(one.begin()->first));
}

}  // namespace
}  // namespace muster::test
