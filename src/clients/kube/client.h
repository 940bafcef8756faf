#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "clients/kube/config.h"
#include "clients/kube/kind.h"
#include "clients/kube/request.h"

namespace muster::kube {

class Transport;

enum class Patch {
  /// RFC 7386. With metadata.resourceVersion in it, it conflicts if the object has changed.
  kMerge,
  /// Only for built-in kinds.
  kStrategic,
};

struct Removal {
  /// Background, Foreground or Orphan.
  std::string propagation = "Background";
  std::optional<int> grace_seconds;
  /// If set, a newer object of the same name is left alone, and counts as absent.
  std::string uid;
};

/// Talks to one API server. Calls block, may come from any thread, and throw ApiError. What the server could
/// not take for now (429, 5xx, no connection) is sent again with back-off for `patience`, so a write whose
/// answer was lost may conflict with itself. Copies are cheap and share their connections.
class Client {
 public:
  explicit Client(Config config);

  const Config& config() const;
  /// A copy that keeps trying for so long; the default is 30 s.
  Client with_patience(Duration patience) const;
  /// A copy whose calls throw soon after `stop` is requested.
  Client until(std::stop_token stop) const;

  /// Tells `observer` of each request that any copy has made; the status is 0 if there was no answer.
  void observe(std::function<void(const std::string& method, int status)> observer) const;

  /// Nothing if there is no such object.
  std::optional<Doc> find(const Kind& kind, const Key& key) const;
  Doc get(const Kind& kind, const Key& key) const;
  /// Holds one page at a time, and returns the list's resourceVersion. Objects have their apiVersion and
  /// kind.
  std::string for_each(const Kind& kind, const Selection& selection,
                       const std::function<void(Doc object)>& visit) const;
  std::vector<Doc> list(const Kind& kind, const Selection& selection = {}) const;

  // Each write returns the object as stored. `part` is a subresource, such as "status".

  Doc create(const Kind& kind, const Doc& object) const;
  /// Nothing if the name is taken.
  std::optional<Doc> create_if_absent(const Kind& kind, const Doc& object) const;
  /// Conflicts if the object has changed since its resourceVersion.
  Doc update(const Kind& kind, const Doc& object, std::string_view part = {}) const;
  /// Server-side apply, taking over conflicting fields. What `manager` applied before and now leaves out
  /// goes.
  Doc apply(const Kind& kind, const Doc& object, std::string_view part = {},
            const std::string& manager = "muster") const;
  Doc patch(const Kind& kind, const Key& key, const Doc& patch, Patch type = Patch::kMerge,
            std::string_view part = {}) const;
  /// Reads, calls `change` and, if that changed anything, updates; over again on a conflict. Nothing if there
  /// is no such object.
  std::optional<Doc> modify(const Kind& kind, const Key& key, const std::function<void(Doc& object)>& change,
                            std::string_view part = {}) const;
  /// Adds or removes one finalizer, leaving the others. An object that is gone is no error.
  void set_finalizer(const Kind& kind, const Key& key, const std::string& finalizer, bool present) const;

  /// False if there was no such object. It may linger until its finalizers are done.
  bool remove(const Kind& kind, const Key& key, const Removal& how = {}) const;
  void remove_all(const Kind& kind, const Selection& selection, const Removal& how = {}) const;

  /// Nothing if the server does not serve that kind.
  std::optional<Kind> discover(const std::string& api_version, const std::string& kind) const;

  /// Any other call, such as a pod's binding or log. Returns the body.
  std::string send(const Request& request) const;
  /// Passes the body on as it comes, until it ends. It is tried once, and fails after `silence` without a
  /// byte.
  void stream(const Request& request, Duration silence,
              const std::function<void(std::string_view piece)>& receive) const;

 private:
  Doc call(const Request& request) const;

  std::shared_ptr<Transport> transport_;
  Duration patience_ = std::chrono::seconds(30);
  std::stop_token stop_;
};

}  // namespace muster::kube
