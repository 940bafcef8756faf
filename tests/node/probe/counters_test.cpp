#include "node/probe/counters.h"

#include <gmock/gmock.h>

#include "support/temp_dir.h"

namespace muster::probe {
namespace {

TEST(Counters, InfinibandErrorsAreSummedOverAnAdaptersPorts) {
  const test::TempDir sys;
  sys.write("mlx5_0/ports/1/counters/symbol_error", "3\n");
  sys.write("mlx5_0/ports/2/counters/symbol_error", "4\n");
  sys.write("mlx5_0/ports/1/counters/port_xmit_data", "999\n");
  sys.write("mlx5_1/ports/1/hw_counters/local_ack_timeout_err", "1\n");
  sys.write("mlx5_1/ports/1/counters/link_downed", "N/A (no PMA)\n");
  Counters counters;
  add_infiniband_counters(sys.path(), counters);
  add_infiniband_counters(sys.path("absent"), counters);
  EXPECT_EQ(counters, (Counters{{{"mlx5_0", "symbol_error"}, 7}, {{"mlx5_1", "local_ack_timeout_err"}, 1}}));
}

TEST(Counters, OnlyTheTestsOwnInterfacesCountLostCarriers) {
  const test::TempDir sys;
  sys.write("data0/carrier_down_count", "2\n");
  sys.write("mgmt0/carrier_down_count", "5\n");
  Counters counters;
  add_interface_counters(sys.path(), "data0,absent", counters);
  EXPECT_EQ(counters, (Counters{{{"data0", "link_downed"}, 2}}));
}

TEST(Counters, XidsAreCountedByGpuAndNumber) {
  const test::TempDir folder;
  const std::string log =
      folder.write("kmsg",
                   "4,1,10,-;NVRM: Xid (PCI:0000:9B:00): 48, pid=1, name=a, An error\n"
                   "4,2,11,-;NVRM: Xid (0000:9b:00): 48, again\n"
                   "4,3,12,-;nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal\n"
                   "4,4,13,-;NVRM: Xid (PCI:0000:1a:00): 79, GPU has fallen off the bus.\n");
  Counters counters;
  add_xid_counters(folder.path("unreadable"), {}, counters);
  EXPECT_TRUE(counters.empty());
  add_xid_counters(log, {{"0000:9b:00", "gpu4"}}, counters);
  EXPECT_EQ(counters,
            (Counters{{{"gpu4", "xid48"}, 2}, {{"gpu@0000:1a:00", "xid79"}, 1}, {{"kernel", "xids"}, 3}}));
}

}  // namespace
}  // namespace muster::probe
