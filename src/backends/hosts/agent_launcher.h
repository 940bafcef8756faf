#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backends/common/session.h"

namespace muster {

/// How to start one node's agent.
struct LauncherSpec {
  Strings words;
  /// Sent to its standard input before anything else. The caller keeps it alive.
  std::string_view upload;
  /// The agent connects to the session by itself. Otherwise it talks over standard input and output.
  bool dials = false;
};

/// The local process through which an agent runs: ssh, or the agent itself. It hands over the secret once
/// the agent is there to read it, so that the secret is in no command line and no file.
class AgentLauncher {
 public:
  /// Refers to `session`, which must outlive it. Throws CouldNotTest.
  AgentLauncher(std::string node, const LauncherSpec& spec, Session& session);

  void watch(Poller& poller);
  void stop() { process_->stop(); }
  const std::optional<ExitStatus>& status() const { return status_; }
  /// When the upload last moved, or the process started.
  Time last_progress() const { return last_progress_; }

 private:
  void send_upload();
  void await_ready_line();
  bool read_errors();
  void finish();

  std::string node_;
  Session& session_;
  std::string_view upload_;
  bool dials_;
  Fd socket_;
  Fd errors_;
  std::string output_;
  std::string error_text_;
  Time last_progress_ = current_time();
  std::optional<Process> process_;
  std::optional<ExitStatus> status_;
};

}  // namespace muster
