#include <gtest/gtest.h>

#include "features/conformance/pace.h"

namespace muster::conformance {
namespace {

using namespace std::chrono_literals;

TEST(Timing, TheDefaultCheckEndsWithinThreeMinutes) { EXPECT_LT(Timing().budget() + kCleanUpPatience, 3min); }

TEST(Hold, ASilentSchedulerIsGivenLongerButTheHoldIsNeverCut) {
  const Time start = current_time();
  EXPECT_EQ(end_of_hold(start, 2s, true) - start, 2s);
  EXPECT_EQ(end_of_hold(start, 2s, false) - start, kRefusalPatience);
  EXPECT_EQ(end_of_hold(start, 2s, false, start + 5s) - start, 5s);
  EXPECT_EQ(end_of_hold(start, 30s, false, start + 5s) - start, 30s);
}

}  // namespace
}  // namespace muster::conformance
