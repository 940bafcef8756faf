#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "clients/kube/connection.h"
#include "clients/kube/identity.h"

namespace muster::kube {

/// What the copies of a client share: credentials and idle connections. For any thread.
class Transport {
 public:
  using Observer = std::function<void(const std::string& method, int status)>;

  explicit Transport(Config config) : config_(std::move(config)), identity_(config_) {}

  const Config& config() const { return config_; }
  void observe(Observer observer);
  /// Tries once, and once more if the credentials were refused and there are newer ones. Throws ApiError.
  void perform(const Exchange& exchange);

 private:
  void attempt(const Credentials& credentials, const Exchange& exchange);

  Config config_;
  Identity identity_;
  std::mutex mutex_;
  Observer observer_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace muster::kube
