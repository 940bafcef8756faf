#include <gmock/gmock.h>

#include "base/error.h"
#include "clients/slurm/jobs.h"
#include "clients/slurm/nodes.h"
#include "clients/slurm/step.h"

namespace muster::slurm {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(SlurmOutput, ANodeIsListedOnceWithAllItsPartitionsAndGpus) {
  const NodeTable table = parse_nodes(
      "a1|10.0.0.1|batch*|idle|224|gpu:h100:6(S:0,1),gpu:2,mps:400|hdr,h100|none\n"
      "a1|10.0.0.1|debug|idle|224|gpu:h100:6(S:0,1),gpu:2,mps:400|hdr,h100|none\n"
      "c1|c1|debug|mixed-|64|(null)|(null)|none\n");
  EXPECT_EQ(table.default_partition, "batch");
  EXPECT_THAT(table.nodes.at("a1").partitions, ElementsAre("batch", "debug"));
  const Node node = to_node("a1", table.nodes.at("a1"));
  EXPECT_EQ(node.gpus_fitted, 8);
  EXPECT_EQ(node.labels.at("feature.slurm.muster.dev/hdr"), "true");
  EXPECT_EQ(to_node("c1", table.nodes.at("c1")).gpus_fitted, std::nullopt);
  EXPECT_EQ(table.nodes.at("c1").obstacle(), "");
}

TEST(SlurmOutput, StatesThatWaitingCannotMendAreObstacles) {
  const NodeTable table = parse_nodes(
      "n1|n1|p|drained*|4|||fan | psu\nand a second line\n"
      "n2|n2|p|idle~|4|||none\n"
      "n3|n3|p|allocated*|4|||none\n"
      "n4|n4|p|draining|4|||muster: a/b: Slow (run 1)\n");
  EXPECT_EQ(table.nodes.at("n1").obstacle(), "Slurm has it drained and not responding: fan | psu");
  EXPECT_FALSE(table.nodes.at("n1").drained_by_muster());
  EXPECT_EQ(table.nodes.at("n2").obstacle(), "") << "a node that is powered down boots for the job";
  EXPECT_EQ(table.nodes.at("n3").obstacle(), "Slurm has it allocated and not responding");
  EXPECT_TRUE(table.nodes.at("n4").drained_by_muster());
  EXPECT_THROW(parse_nodes("sinfo: error: something\n"), CouldNotTest);
}

TEST(SlurmOutput, AJobsReasonKeepsItsCommas) {
  const JobInfo waiting =
      parse_job("7|PENDING||8|N/A|ReqNodeNotAvail, UnavailableNodes:n[1,3]\n", "7").value();
  EXPECT_EQ(waiting.reason, "ReqNodeNotAvail, UnavailableNodes:n[1,3]");
  EXPECT_FALSE(waiting.hopeless());
  EXPECT_FALSE(waiting.preempted);
  EXPECT_TRUE(parse_job("7|PENDING||8|N/A|PartitionNodeLimit", "7").value().hopeless());
  EXPECT_TRUE(parse_job("7|RUNNING|n1|8|2026-01-02T03:04:05|None", "7").value().preempted);
  EXPECT_FALSE(parse_job("7|COMPLETING|n1|8|N/A|None\n", "7").value().alive());
  EXPECT_EQ(parse_job("", "7"), std::nullopt);
}

TEST(SlurmOutput, AJobIsToldFromTheOtherElementsOfItsArray) {
  const std::string array = "8|COMPLETED|n2|8|N/A|None\n7|RUNNING|n[1,3]|8|N/A|None\n";
  EXPECT_THAT(parse_job(array, "7").value().nodes, ElementsAre("n1", "n3"));
}

TEST(SlurmOutput, AHostListThatCannotBeReadIsNotTheUsersMistake) {
  EXPECT_THROW(parse_job("7|RUNNING|n[1|8|N/A|None", "7"), CouldNotTest);
  EXPECT_THROW(rival_in("9|gpu|(null)|1|n[2-1]||Resources", {.partitions = {"gpu"}}), CouldNotTest);
}

TEST(SlurmOutput, ARivalLacksOnlyNodesAndCouldUseOurs) {
  const Holding held{.nodes = {"n1", "n2"}, .partitions = {"gpu"}};
  for (const char* rival : {"9|cpu,gpu|(null)|1|||Resources", "9|gpu|(null)|1|n2||Priority",
                            "9|gpu|(null)|2|n5||Resources", "9|gpu|(null)|1||n1|Resources"})
    EXPECT_EQ(rival_in(rival, held), "9") << rival;
  for (const char* other :
       {"9|cpu|(null)|1|||Resources", "9|gpu|(null)|1|||Dependency", "9|gpu|(null)|1|||BeginTime",
        "9|gpu|burn-in|1|||Resources", "9|gpu|(null)|1|n5||Resources", "9|gpu|(null)|1||n[1-4]|Resources",
        "squeue: error: Socket timed out"})
    EXPECT_EQ(rival_in(other, held), "") << other;
}

TEST(SlurmOutput, MpiPluginsAreReadFromEitherLayout) {
  EXPECT_THAT(
      parse_mpi_plugins("MPI plugin types are...\n\tnone\n\tpmix\nspecific pmix plugin versions available: "
                        "pmix_v4\n"),
      ElementsAre("none", "pmix"));
  EXPECT_THAT(parse_mpi_plugins("srun: MPI types are...\nsrun: none\nsrun: pmi2\n"),
              ElementsAre("none", "pmi2"));
}

TEST(SlurmOutput, ANodeThatRefusesATaskIsToldFromThoseThatSrunThenEnds) {
  const std::string refusal =
      "srun: error: Task launch for StepId=7.0 failed on node n3: Socket timed out on send/recv operation\n"
      "srun: error: n1: task 0: Exited with exit code 1\n";
  EXPECT_THAT(failed_launches_in(refusal),
              ElementsAre(Pair("n3", "Socket timed out on send/recv operation")));
  EXPECT_FALSE(controller_is_away(refusal));
  EXPECT_THAT(failed_launches_in("slurmstepd: error: pyxis: no space\n"
                                 "srun: error: n[3-4]: tasks 2-3: Exited with exit code 1\n"),
              ElementsAre(Pair("n3", testing::StartsWith("pyxis: no space")), testing::Key("n4")));
}

}  // namespace
}  // namespace muster::slurm
