#pragma once

#include <optional>
#include <string>

#include "clients/slurm/client.h"

namespace muster::slurm {

/// A job of our own, held by an salloc that never outlives this process: even after SIGKILL the job is
/// withdrawn or released.
class Allocation {
 public:
  /// Submits it with salloc's `flags`, and returns once Slurm has accepted it. Throws CouldNotTest. Refers to
  /// `client`. If this process dies, the job is given up within `linger`.
  Allocation(const Client& client, const Strings& flags, Duration linger = std::chrono::seconds(3));
  ~Allocation();
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  const std::string& id() const { return id_; }
  /// Whether its nodes are ready for steps. Waits until they are, `until` has come or an interrupt has
  /// arrived. Throws CouldNotTest if Slurm has dropped the job.
  bool await_nodes(Time until);
  /// Gives the job up. Returns what the user must do if Slurm did not confirm that, otherwise nothing.
  std::string release();

 private:
  void submit(const Strings& flags);
  /// One turn of waiting for salloc. False once it has ended.
  bool listen(Time until);

  const Client& client_;
  Duration linger_;
  std::string id_;
  bool granted_ = false;
  Fd line_;
  std::string heard_;
  std::optional<Process> salloc_;
};

}  // namespace muster::slurm
