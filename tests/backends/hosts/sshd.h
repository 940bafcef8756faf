#pragma once

#include <optional>
#include <string>

#include "base/process.h"
#include "support/temp_dir.h"

namespace muster::test {

/// A real sshd on loopback. With its client configuration every host name leads to it, except `down`, which
/// refuses. Logins print a line of chatter first, as many do, and get `variables`.
class Sshd {
 public:
  explicit Sshd(const Environment& variables);
  /// The client's command line.
  std::string client() const { return "ssh -F " + folder_.path("config"); }

 private:
  TempDir folder_;
  std::optional<Process> server_;
};

}  // namespace muster::test
