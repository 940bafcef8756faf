#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

#include "base/fd.h"
#include "base/text.h"
#include "base/units.h"

namespace muster {

using Environment = std::map<std::string, std::string>;

Environment own_environment();

struct ExitStatus {
  int code = 0;
  /// The signal that ended the process, or 0 if it exited.
  int signal = 0;

  bool ok() const { return code == 0 && signal == 0; }
  /// "exited with status 2", "was killed by signal 9 (Killed)".
  std::string describe() const;
  int for_shell() const { return signal != 0 ? 128 + signal : code; }
};

/// A shell gives a death by signal as 128 and the signal's number.
inline ExitStatus status_from_shell(int status) {
  return status > 128 && status < 128 + 32 ? ExitStatus{.signal = status - 128} : ExitStatus{.code = status};
}

struct ProcessSpec {
  /// No shell is involved. A first word without a slash is looked up in PATH.
  Strings words;
  /// Set on top of this process's own environment.
  Environment env;
  /// Variables of this process that the child does not inherit.
  Strings unset;
  /// Borrowed descriptors for the child; -1 is /dev/null.
  int input = -1;
  int output = -1;
  int errors = -1;
  /// If set, it becomes the child's descriptor 3.
  int extra = -1;
  /// How long a child that is to stop has to end by itself, before SIGTERM.
  Duration linger{};
  /// How long the child has between SIGTERM and SIGKILL.
  Duration grace = std::chrono::seconds(5);
};

/// A child and all its descendants, which never outlive this object or this process, even after
/// SIGKILL. A keeper process stands between the two and reports only when nothing is left.
class Process {
 public:
  /// Throws CouldNotTest if the program cannot be started.
  explicit Process(const ProcessSpec& spec);
  /// Stops what still runs, and waits for it for a bounded time.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Readable once the child and its descendants are gone.
  int exit_fd() const { return lifeline_.get(); }
  /// The child's status once all are gone. Waits at most `patience`.
  std::optional<ExitStatus> wait(Duration patience = {});
  /// Starts ending them, and returns at once.
  void stop();

 private:
  pid_t keeper_ = -1;
  Fd lifeline_;
  Duration grace_;
  std::optional<ExitStatus> status_;
};

/// The file that running `name` would execute.
std::optional<std::string> find_program(const std::string& name);

struct ProcessResult {
  ExitStatus status;
  bool timed_out = false;
  std::string output;
  std::string errors;
};

/// Runs a short command to its end, with `input` on its standard input. Throws CouldNotTest if it
/// cannot be started.
ProcessResult run_process(ProcessSpec spec, Duration timeout, std::string input = {});

/// Of this process's environment. Empty if it is not set.
std::string variable(const char* name);
std::string host_name();

}  // namespace muster
