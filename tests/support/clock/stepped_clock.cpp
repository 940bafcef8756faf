#include "support/clock/stepped_clock.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

namespace {

std::atomic<time_t> step_seconds = 0;

}  // namespace

/// It takes the place of glibc's, since setting the real clock would disturb the whole machine.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (clock == CLOCK_REALTIME) time->tv_sec += step_seconds;
  return result;
}

namespace muster::test {

SteppedClock::SteppedClock(std::chrono::seconds step) { step_seconds = step.count(); }
SteppedClock::~SteppedClock() { step_seconds = 0; }

}  // namespace muster::test
