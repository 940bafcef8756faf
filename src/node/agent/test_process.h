#pragma once

#include <string>

#include "node/agent/secure_channel.h"

namespace muster {

/// One test on an agent's node: a child that can be killed, whose output and whose messages to the rest of
/// its group go to the coordinator.
class TestProcess {
 public:
  /// Throws CouldNotTest.
  TestProcess(std::string job, const std::string& program, ProgramRequest request, SecureChannel& channel);

  void watch(Poller& poller);
  /// Hands on a message from the node with rank `source`.
  void deliver(size_t source, std::string_view payload);
  void stop() { process_->stop(); }
  /// True once the test has ended and the coordinator has been told.
  bool report_end();

 private:
  void forward_output();
  void forward_messages();

  std::string job_;
  SecureChannel& channel_;
  Fd output_;
  Fd link_;
  std::string from_test_;
  std::string to_test_;
  std::optional<Process> process_;
  std::optional<ExitStatus> status_;
};

}  // namespace muster
