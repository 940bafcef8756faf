#include "support/slurm_lab.h"

namespace muster::test {
namespace {

TEST_F(InSlurmLab, PlaceGivesSbatchIdleNodesUnderOneLeaf) {
  // Of the three leaves of four nodes, this leaves 4, 3 and 2.
  ctl({"scontrol", "update", "nodename=n[9-10]", "state=drain", "reason=test"});
  ctl({"salloc", "--no-shell", "-w", "n5"});
  const auto place = [&](const char* nodes) {
    return muster({"place", "--backend", "slurm", "--nodes", nodes, "--require", "leaf", "-o", "nodelist"});
  };
  const Ended placed = place("3");
  ASSERT_EQ(placed.output, "n[6-8]\n") << placed.errors;
  const std::string job = ctl({"sbatch", "--parsable", "-N3", "-w", std::string(trim(placed.output)), "-o",
                               "/dev/null", "--wrap", "sleep 600"});
  EXPECT_TRUE(eventually([&] {
    return ctl({"squeue", "-h", "-j", job, "-o", "%T %N"}) == "RUNNING n[6-8]";
  }));

  EXPECT_EQ(place("3").output, "n[1-3]\n");
  // A plain list of hosts does not replace Slurm's topology.
  const Ended listed = muster({"place", "--backend", "slurm", "--inventory", "-", "--nodes", "3", "--require",
                               "leaf", "-o", "nodelist"},
                              "n[1-12]\n");
  EXPECT_EQ(listed.output, "n[1-3]\n") << listed.errors;
  const Ended refused = place("5");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(
      refused.errors,
      HasSubstr(
          "the largest leaf has 4 free nodes; 5 are needed. Of 12 nodes, 4 are not idle, 2 are not ready"));
  ctl({"scancel", "--partition", "gpu"});
  EXPECT_TRUE(eventually([&] { return ctl({"squeue", "-h"}).empty(); }));
}

}  // namespace
}  // namespace muster::test
