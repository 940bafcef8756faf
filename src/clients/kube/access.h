#pragma once

#include <map>
#include <mutex>

#include "clients/kube/client.h"

namespace muster::kube {

/// Whether the server lets this client do that. An empty member of `key` means all. Throws ApiError.
bool is_allowed(const Client& client, const std::string& verb, const Kind& kind, const Key& key);

/// The namespaces that an admin has given the operator. It reads them all, but may change only those. For any
/// thread.
class ServedNamespaces {
 public:
  /// How long an answer is believed.
  static constexpr Duration kRecheck = std::chrono::seconds(10);

  explicit ServedNamespaces(Client client) : client_(std::move(client)) {}

  /// Throws ApiError.
  bool has(const std::string& ns);
  /// What an admin would have to do about one that it has not.
  static std::string advice(const std::string& ns);

 private:
  Client client_;
  std::mutex mutex_;
  std::map<std::string, std::pair<bool, Time>> answers_;
};

}  // namespace muster::kube
