#include "features/conformance/sizing.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace muster::test {
namespace {

using namespace conformance;
constexpr int64_t kGibibyte = int64_t{1} << 30;

std::vector<NodeRoom> alike(size_t count, Room allocatable, Room free) {
  std::vector<NodeRoom> nodes;
  for (size_t i = 0; i < count; ++i) nodes.push_back({"n" + std::to_string(i), allocatable, free});
  return nodes;
}

TEST(Sizing, OnIdenticalNodesEachTakesOneMemberAndOneMemberIsLeftOver) {
  const Room node = {4000, 16 * kGibibyte};
  const Sizing sizing = size_gang(alike(3, node, node));
  EXPECT_EQ(sizing.member.cpu, 2001);
  EXPECT_EQ(sizing.member.memory, kSmallMember.memory);
  EXPECT_EQ(sizing.fit, 3);
  EXPECT_EQ(sizing.members, 4);
}

TEST(Sizing, OneNodeIsEnough) {
  const Room node = {2000, 4 * kGibibyte};
  EXPECT_EQ(size_gang(alike(1, node, node)).members, 2);
  EXPECT_EQ(size_gang(alike(1, node, node)).fit, 1);
  EXPECT_EQ(size_gang(alike(1, node, node), 3).members, 3);
}

TEST(Sizing, AHugeClusterGetsASmallGang) {
  const Room node = {224'000, 2048 * kGibibyte};
  const Sizing sizing = size_gang(alike(10'000, node, node));
  EXPECT_EQ(sizing.nodes.size(), 15);
  EXPECT_EQ(sizing.members, 17);
}

TEST(Sizing, WhereCpuIsTakenMemoryMakesTheGangTooLarge) {
  const Sizing sizing = size_gang(alike(2, {64'000, 256 * kGibibyte}, {500, 200 * kGibibyte}));
  EXPECT_EQ(sizing.member.cpu, 100);
  EXPECT_EQ(sizing.member.memory, 128 * kGibibyte + (1 << 20));
  EXPECT_EQ(sizing.fit, 2);
  EXPECT_EQ(sizing.members, 3);
}

TEST(Sizing, OnBusyNodesTheGangStaysTooLargeWhenTheirJobsEnd) {
  const Sizing sizing = size_gang(alike(2, {8000, 32 * kGibibyte}, {2100, kGibibyte}));
  EXPECT_EQ(sizing.member.cpu, 2001);
  EXPECT_EQ(sizing.fit, 2);
  EXPECT_EQ(sizing.most, 6);
  EXPECT_EQ(sizing.members, 7);
}

TEST(Sizing, FullNodesStillGetAGangToRefuse) {
  const Sizing sizing = size_gang(alike(2, {8000, 32 * kGibibyte}, {}));
  EXPECT_EQ(sizing.fit, 0);
  EXPECT_EQ(sizing.members, 3);
}

TEST(Sizing, OnAnyClusterNotAllFitAndOneDoesWhereANodeHasRoom) {
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    Random random(seed);
    std::vector<NodeRoom> nodes(1 + random.below(30));
    bool room = false;
    for (NodeRoom& node : nodes) {
      const auto some = [&](int64_t most) { return static_cast<int64_t>(random.below(most + 1)); };
      node.allocatable = {100 + some(256'000 >> some(10)),
                          kSmallMember.memory + some(2048 * kGibibyte >> some(12))};
      node.free = {some(node.allocatable.cpu >> some(8)), some(node.allocatable.memory >> some(8))};
      room = room || (members_in(node.free, kSmallMember) > 0 && node.free.cpu * 60 > node.allocatable.cpu);
    }
    const Sizing sizing = size_gang(nodes);
    int64_t places = 0;
    bool one_fits = false;
    for (const NodeRoom& node : sizing.nodes) {
      places +=
          std::min(node.allocatable.cpu / sizing.member.cpu, node.allocatable.memory / sizing.member.memory);
      one_fits = one_fits || (node.free.cpu >= sizing.member.cpu && node.free.memory >= sizing.member.memory);
    }
    // More than a tenth must be left over, or coscheduling says nothing.
    ASSERT_GT((sizing.members - places) * 10, sizing.members) << "seed " << seed;
    ASSERT_LE(sizing.members, 71) << "seed " << seed;
    ASSERT_TRUE(one_fits || !room) << "seed " << seed;
    ASSERT_EQ(one_fits, sizing.fit > 0) << "seed " << seed;
  }
}

}  // namespace
}  // namespace muster::test
