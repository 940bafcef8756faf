#pragma once

#include <string>

#include "clients/kube/client.h"

namespace muster::kube {

/// One contender for a Lease. No two contenders' clocks need agree: a lease has run out when it has not been
/// seen to change for its duration.
class Election {
 public:
  /// `identity` is unique among living contenders. A lease that is found to bear it is taken back at once.
  Election(Client client, Key lease, std::string identity, Duration duration);

  /// Blocks until it leads. False if `stop` is requested first.
  bool acquire(const std::stop_token& stop);
  /// Keeps the lease until `stop` is requested (true). False if another has it, or if it could not be renewed
  /// for two thirds of its duration: the caller must then stop acting at once.
  bool hold(const std::stop_token& stop);
  /// Lets the next contender in without a wait. Never throws.
  void release();

 private:
  bool try_to_lead(const Client& client);

  Client client_;
  Key lease_;
  std::string identity_;
  Duration duration_;
  /// The lease's version when it was last seen to change, and when that was.
  std::string seen_version_;
  Time seen_at_;
  Time renewed_at_;
};

}  // namespace muster::kube
