#include "node/probe/cpu/stall_watch.h"

#include <gmock/gmock.h>

namespace muster::probe {
namespace {

using Seconds = StallWatch::Seconds;

TEST(StallWatch, SlowOperationsAreNoStall) {
  StallWatch watch;
  EXPECT_FALSE(watch.note_barrier(Seconds(9)));
  for (const double seconds : {0.001, 0.7, 0.002}) EXPECT_FALSE(watch.note_operation(256, Seconds(seconds)));
  for (const double seconds : {4.0, 7.0, 4.1}) EXPECT_FALSE(watch.note_operation(1 << 20, Seconds(seconds)));
}

TEST(StallWatch, AStallIsReportedOnceEvenIfItCameFirst) {
  StallWatch watch;
  EXPECT_FALSE(watch.note_operation(256, Seconds(3.25)));
  EXPECT_EQ(watch.note_operation(256, Seconds(0.25)), Seconds(3));
  EXPECT_FALSE(watch.note_operation(256, Seconds(9)));
}

}  // namespace
}  // namespace muster::probe
