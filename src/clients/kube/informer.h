#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "clients/kube/client.h"

namespace muster::kube {

/// Cuts an object down before it is kept. managedFields are gone already.
using Trim = std::function<void(Doc& object)>;
/// Drops a Node's images, volumes and heartbeat times, so that a heartbeat is no change.
void trim_node(Doc& node);

/// `before` is null for a new object, and `after` for one that is gone. Both may have different uids.
using Handler = std::function<void(const Doc& before, const Doc& after)>;

/// A copy of some objects that a thread of its own keeps current: it lists, watches, resumes a broken watch,
/// and lists again when the server has forgotten its place. It may lag behind one's own writes. Objects are
/// kept as compact text and parsed when read. Every method may be called from any thread, and from a handler.
class Informer {
 public:
  Informer(Client client, Kind kind, Selection selection = {}, Trim trim = {});
  ~Informer();

  /// Calls `handler` for each object that is there, then for each change that outlasts the trimming. Calls
  /// come one at a time, after the copy has changed, and must not block. Returns what `unsubscribe` takes.
  int subscribe(Handler handler);
  /// When it returns, the handler is not running and will not run. Not to be called from a handler.
  void unsubscribe(int subscription);
  /// Lets `find_by` look objects up by `value_of`, such as a pod's node. An empty value is not indexed. A
  /// second index of the same name is passed over.
  void add_index(const std::string& index, std::function<std::string(const Doc&)> value_of);

  void start();
  /// Returns when no handler runs any more.
  void stop();
  /// Whether the first list has been read and handled.
  bool synced() const;
  /// Throws CouldNotTest, with the last failure, if it is not synced in time.
  void wait_until_synced(Duration patience) const;
  /// Why the copy may be stale; empty while all is well.
  std::string failure() const;

  const Kind& kind() const { return kind_; }
  size_t size() const;
  std::optional<Doc> find(const Key& key) const;
  std::vector<Key> keys() const;
  std::vector<Doc> find_by(const std::string& index, const std::string& value) const;
  /// In the order of their keys, one parsed at a time.
  void for_each(const std::function<void(const Doc& object)>& visit) const;

 private:
  struct Index {
    std::function<std::string(const Doc&)> value_of;
    std::map<std::string, std::set<Key>> keys;
  };

  void run(const std::stop_token& stop);
  std::string relist(const Client& client);
  void watch(const Client& client, std::string& version);
  void store(const Key& key, Doc after);
  void set_failure(std::string failure);

  Client client_;
  Kind kind_;
  Selection selection_;
  Trim trim_;

  /// Held while the copy changes and its handlers run; taken before `mutex_`.
  std::recursive_mutex delivery_;
  std::map<int, Handler> handlers_;
  int subscriptions_ = 0;

  mutable std::mutex mutex_;
  mutable std::condition_variable became_synced_;
  std::map<Key, std::string> objects_;
  std::map<std::string, Index> indexes_;
  bool synced_ = false;
  std::string failure_;

  std::jthread thread_;
};

}  // namespace muster::kube
