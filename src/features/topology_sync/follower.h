#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "features/topology_sync/feed.h"

namespace muster::topology_sync {

struct Listener {
  /// A scheduler was changed, or has come to agree with the sources without that.
  std::function<void(const std::string& scheduler, const std::string& change)> synced;
  /// Each is told once, and again only after it had gone away.
  std::function<void(const std::string& message)> warn;
};

using Schedulers = std::vector<std::unique_ptr<SyncTarget>>;

/// Throws InvalidInput or CouldNotTest. If a source cannot be read, no scheduler is changed.
void sync_once(Feed& feed, const Schedulers& schedulers, const Listener& listener);

/// Follows each change until an interrupt has been caught. What fails is tried again, and meanwhile the last
/// good topology stays. It throws only InvalidInput, and only if the first attempt shows the set-up to be
/// wrong.
void keep_in_sync(Feed& feed, const Schedulers& schedulers, const Listener& listener);

}  // namespace muster::topology_sync
