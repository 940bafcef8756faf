#include "base/units.h"

#include <gmock/gmock.h>

#include "support/clock/stepped_clock.h"
#include "support/refusal.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(Units, SettingTheSystemClockMovesTimestampsAndNoDeadline) {
  const Time start = current_time();
  const Duration stamp = since_epoch(start);
  const std::string tomorrow = format_time(start + 24h);
  const test::SteppedClock stepped(24h);
  EXPECT_LT(current_time() - start, 1h);
  EXPECT_EQ(format_time(start), tomorrow);
  EXPECT_EQ(from_epoch(stamp + 24h), start);
  EXPECT_EQ(since_epoch(Time()), 0ms);
}

TEST(Units, Durations) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(parse_duration("2d"), 48h);
  EXPECT_EQ(format_duration(24h + 61s + 5ms), "24h1m1s5ms");
  EXPECT_EQ(parse_duration("24h1m1s5ms"), 24h + 61s + 5ms);
  for (const char* bad : {"", "10", "-5s", "5 minutes", "h", "1.2.3s"}) {
    EXPECT_THAT(test::refusal([&] { parse_duration(bad); }), testing::HasSubstr("is not a duration")) << bad;
  }
  EXPECT_THAT(test::refusal([] { parse_duration("99999999999999999999h"); }),
              testing::HasSubstr("ten years"));
}

TEST(Units, Sizes) {
  for (const char* four : {"4M", "4m", "4Mi", "4MiB", "4 MB", "4096K", "4194304"}) {
    EXPECT_EQ(parse_bytes(four), 4U << 20) << four;
  }
  EXPECT_EQ(format_bytes(parse_bytes("1T")), "1024G");
  EXPECT_EQ(format_bytes(1000), "1000");
  for (const char* bad : {"", "G", "4X", "-1", "4MM"}) {
    EXPECT_THAT(test::refusal([&] { parse_bytes(bad); }), testing::HasSubstr("is not a size")) << bad;
  }
}

TEST(Units, FiguresKeepFourDigits) {
  EXPECT_EQ(format_figure(932.091), "932.1");
  EXPECT_EQ(format_figure(0.023456), "0.02346");
  EXPECT_EQ(format_figure(43046.1), "43046");
  EXPECT_EQ(format_time(Time(1'700'000'000'999ms)), "2023-11-14T22:13:20Z");
}

}  // namespace
}  // namespace muster
