#include "node/probe/cpu/packet_loss.h"

#include <gmock/gmock.h>

namespace muster::probe {
namespace {

TEST(PacketLoss, OnlyASteadyGreatLossCounts) {
  EXPECT_EQ(loss_between({500, 100}, {10'500, 1'100}), 0.1);
  EXPECT_FALSE(loss_between({}, {100'000, 1'000})) << "congestion";
  EXPECT_FALSE(loss_between({}, {1'000, 200})) << "a flow's start";
  EXPECT_FALSE(loss_between({9'000, 0}, {100, 500})) << "sockets have closed";
}

}  // namespace
}  // namespace muster::probe
