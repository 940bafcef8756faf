#include "node/agent/guard.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/poller.h"
#include "node/agent/protocol.h"

namespace muster {
namespace {

ProgramRequest receive_request() {
  for (std::string bytes; read_some(STDIN_FILENO, bytes);) {
    std::string_view rest = bytes;
    if (const auto message = take_message(rest)) return read_request(*message);
  }
  throw CouldNotTest("standard input held no request");
}

}  // namespace

int run_guard() {
  constexpr Duration kLongestSilence = 12 * kGuardHeartbeat;
  try {
    ProgramRequest request = receive_request();
    catch_interrupts();
    // The line goes first, or the program's output could overtake it.
    if (!find_program(request.words[0]))
      throw CouldNotTest("cannot run {}: it is not installed here", request.words[0]);
    write_all(STDOUT_FILENO, kReadyLine);
    Process process({.words = std::move(request.words),
                     .env = std::move(request.env),
                     .output = STDOUT_FILENO,
                     .errors = STDOUT_FILENO});
    Time give_up = current_time() + kLongestSilence;
    while (!process.wait() && interrupt_signal() == 0 && current_time() < give_up) {
      Poller poller;
      poller.wake_by(give_up);
      poller.on_readable(process.exit_fd(), [] {});
      poller.on_readable(STDIN_FILENO, [&] {
        std::string heartbeat;
        give_up = read_some(STDIN_FILENO, heartbeat) ? current_time() + kLongestSilence : Time();
      });
      poller.wait();
    }
    process.stop();
    // Leaving only once the processes are gone is what confirms their end to muster.
    const ExitStatus status = process.wait(std::chrono::hours(1)).value_or(ExitStatus{.code = 1});
    return status.for_shell();
  } catch (const CouldNotTest& error) {
    write_all(STDOUT_FILENO, fmt::format("{}\n", error.what()));
    return 127;
  }
}

}  // namespace muster
