#include "node/probe/link_rates.h"

#include <gmock/gmock.h>

#include "support/temp_dir.h"

namespace muster::probe {
namespace {

TEST(LinkRates, OnlyActivePortsOfTheHighestRateCount) {
  const test::TempDir sys;
  EXPECT_EQ(network_rate(sys.path()), 0);
  const auto port = [&](const std::string& adapter, const char* state, const char* rate) {
    sys.write("class/infiniband/" + adapter + "/ports/1/state", state);
    sys.write("class/infiniband/" + adapter + "/ports/1/rate", rate);
  };
  port("mlx5_0", "4: ACTIVE\n", "400 Gb/sec (4X NDR)\n");
  port("mlx5_1", "4: ACTIVE\n", "400 Gb/sec (4X NDR)\n");
  port("mlx5_2", "1: DOWN\n", "400 Gb/sec (4X NDR)\n");
  port("mlx5_3", "4: ACTIVE\n", "2.5 Gb/sec (1X SDR)\n");
  EXPECT_EQ(network_rate(sys.path()), 100);
}

TEST(LinkRates, ASlotIsAsFastAsItsSlowerEnd) {
  const test::TempDir sys;
  sys.write("devices/bridge/max_link_speed", "16.0 GT/s PCIe\n");
  sys.write("devices/bridge/max_link_width", "16\n");
  sys.write("devices/bridge/gpu/max_link_speed", "32.0 GT/s PCIe\n");
  sys.write("devices/bridge/gpu/max_link_width", "16\n");
  std::filesystem::create_directories(sys.path("bus/pci/devices"));
  std::filesystem::create_directory_symlink(sys.path("devices/bridge/gpu"),
                                            sys.path("bus/pci/devices/0000:18:00.0"));
  EXPECT_EQ(pcie_rate(sys.path(), "0000:18:00.0"), 32);
  EXPECT_EQ(pcie_rate(sys.path(), "0000:19:00.0"), 0);
}

}  // namespace
}  // namespace muster::probe
