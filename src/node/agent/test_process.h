#pragma once

#include <string>

#include "node/agent/secure_channel.h"

namespace muster {

/// One test on an agent's node: a child that can be killed, whose output and whose messages to the rest of
/// its group go to the coordinator. A child that was asked to stay may then run the same test in another
/// group.
class TestProcess {
 public:
  /// Throws CouldNotTest.
  TestProcess(std::string job, const std::string& program, ProgramRequest request, SecureChannel& channel);

  void watch(Poller& poller);
  /// Hands on a message from the node with rank `source`.
  void deliver(size_t source, std::string_view payload);
  void stop();
  /// True once the test has ended and the coordinator has been told.
  bool report_end();

  /// Whether the child has outlived its test, and has not waited too long for another.
  bool is_waiting();
  /// Gives a waiting child its next job, unless that needs other words or variables: NCCL reads them once.
  bool resume(const std::string& job, const ProgramRequest& request);

 private:
  /// False if there was nothing.
  bool forward_output();
  void forward_messages();

  std::string job_;
  /// Without the node's place in its group.
  ProgramRequest request_;
  SecureChannel& channel_;
  Fd output_;
  Fd link_;
  std::string from_test_;
  std::string to_test_;
  std::optional<Process> process_;
  std::optional<ExitStatus> status_;
  std::optional<Time> waiting_since_;
  bool stopped_ = false;
};

}  // namespace muster
