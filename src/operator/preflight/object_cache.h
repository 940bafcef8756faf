#pragma once

#include <future>
#include <map>
#include <mutex>

#include "clients/kube/client.h"
#include "model/groups/membership.h"

namespace muster::preflight {

/// Reads the objects that pods refer to, and remembers each for some seconds: a thousand pods of one Job cost
/// one request, and no kind has to be watched, or even installed. For any thread.
class ObjectCache {
 public:
  explicit ObjectCache(kube::Client client) : client_(std::move(client)) {}

  /// It throws ApiError if the server is away. An object that may not be read counts as absent.
  ObjectLookup in(const std::string& ns);

 private:
  struct Entry {
    /// Those who ask while it is being fetched wait for the same answer.
    std::shared_future<Doc> object;
    Time good_until;
  };

  Doc read(const std::string& ns, const ObjectAddress& address);
  Doc fetch(const std::string& ns, const ObjectAddress& address) const;

  kube::Client client_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  Time next_sweep_;
};

}  // namespace muster::preflight
