#pragma once

#include <optional>

#include "base/process.h"
#include "support/temp_dir.h"

namespace muster::test {

/// `muster fabric serve` on free loopback ports, with a state folder of its own.
class FabricServer {
 public:
  /// Returns once it serves, or throws with what it printed. `prefix` must exec muster, as `lab/slurm ctl`
  /// does.
  explicit FabricServer(Strings arguments, Strings prefix = {});

  const std::string& address() const { return address_; }
  const std::string& metrics_address() const { return metrics_address_; }
  /// What it has logged since it last started.
  std::string errors() const;

  /// Returns when the signal has ended it.
  ExitStatus kill(int signal);
  /// Starts it again, with the same state and ports.
  void start();

 private:
  TempDir folder_;
  Strings arguments_;
  Strings prefix_;
  std::string address_ = "127.0.0.1:0";
  std::string metrics_address_ = "127.0.0.1:0";
  std::optional<Process> process_;
};

}  // namespace muster::test
