#pragma once

#include <map>
#include <optional>
#include <string>

#include "clients/slurm/client.h"

namespace muster::slurm {

/// Drained nodes, put back in service for this user alone so that they can be tested again. They are drained
/// again, for the same reasons, when this object goes or this process dies. Should the whole machine die, the
/// reservation still keeps other jobs off them.
class Loan {
 public:
  /// `reasons` has each node's. They are fenced off by `reservation`, or if that is empty by a new one. It
  /// takes an operator's rights. Throws CouldNotTest.
  Loan(const Client& client, const std::map<std::string, std::string>& reasons, std::string reservation);

  /// What a job must ask for to get them. A new one lets it have other nodes as well.
  const std::string& reservation() const { return reservation_; }
  /// Call once no job of ours is left in the reservation. Returns what the user must do if that failed,
  /// otherwise nothing.
  std::string give_back();

 private:
  std::string reservation_;
  Strings nodes_;
  Duration patience_;
  std::optional<Process> janitor_;
  /// Closing it sets the janitor to work, so it must go first.
  Fd line_;
};

}  // namespace muster::slurm
