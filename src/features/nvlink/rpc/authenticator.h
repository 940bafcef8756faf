#pragma once

#include <grpcpp/server_context.h>

#include <mutex>
#include <set>

#include "features/nvlink/control/access.h"

namespace muster::nvlink {

/// Knows who calls, and which gateways have said Hello. For any thread.
class Authenticator {
 public:
  explicit Authenticator(std::optional<Access> access) : access_(std::move(access)) {}

  /// Nothing for a stranger.
  std::optional<CallerIdentity> identify(const grpc::ServerContext& context) const;

  /// Each throws Refusal.
  void greet(const std::string& gateway);
  void check_greeted(const std::string& gateway);

 private:
  std::optional<Access> access_;
  std::mutex mutex_;
  /// When `recent_` is full it becomes `earlier_`, so gateways that have long been silent are forgotten.
  std::set<std::string> recent_;
  std::set<std::string> earlier_;
};

}  // namespace muster::nvlink
