#include "support/fabric_server.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

using IdleChecks = InSlurmLab;

TEST_F(IdleChecks, ADegradedNodeFailsAndIsNotTakenForBusy) {
  const FabricServer server({"--model", "nvl8", "--hosts", "n[1-4]"}, {source_path("lab/slurm"), "ctl"});
  ctl({build_path("muster"), "fabric", "--server", server.address(), "--timeout", "1m", "link", "down",
       "n2:3", "--links", "5"});
  const Ended ended =
      certify({"--backend", "slurm", "--hosts", "n[1-4]", "--when-idle", "--fabric", server.address(),
               "--fabric-timeout", "1m", "--category", "communication/cpu-all-reduce", "--max-bytes", "1K"});
  EXPECT_EQ(ended.status, 1) << ended.errors;
  EXPECT_THAT(ended.named("findings"), ElementsAre("n2 gpu3 DeviceFault"));
}

}  // namespace
}  // namespace muster::test
