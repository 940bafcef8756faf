#pragma once

#include <optional>
#include <string>

#include "base/poller.h"
#include "clients/slurm/client.h"

namespace muster::slurm {

/// One of Slurm's commands, for callers that cannot block. It is tried once, for a bounded time.
class Inquiry {
 public:
  explicit Inquiry(Strings words);

  void watch(Poller& poller);
  bool done() const { return !pipe_ || current_time() >= give_up_; }
  /// Its standard output and error so far, or why it did not start.
  const std::string& answer() const { return answer_; }

 private:
  Time give_up_;
  std::optional<Process> process_;
  Fd pipe_;
  std::string answer_;
};

}  // namespace muster::slurm
