#pragma once

#include <memory>
#include <optional>

#include "features/nvlink/rpc/client.h"
#include "features/topology_sync/scheduler.h"

namespace muster::topology_sync {

/// What a partition controller knows, as GPUs in cliques. A host that it has never read has one unknown GPU.
topology::Graph graph_of_fabric(const nvlink::Snapshot& snapshot);

/// The places that a topology comes from: files, a partition controller, or both.
class Feed {
 public:
  /// `fixed` are sources that never change. Throws InvalidInput.
  Feed(Sources fixed, Strings paths, const std::optional<nvlink::ControllerEndpoint>& controller);

  /// All of them as they are now. Throws InvalidInput or CouldNotTest if one is away or broken.
  Sources read();
  /// Whether one has changed since `read` began. It waits for that at most `patience`.
  bool wait_for_change(Duration patience);

 private:
  bool files_have_settled();
  Strings stamps() const;

  Sources fixed_;
  Strings paths_;
  std::string address_;
  std::unique_ptr<nvlink::Client> controller_;
  /// Unset while the controller is away.
  std::optional<uint64_t> revision_;
  Strings stamps_read_;
  Strings stamps_seen_;
};

}  // namespace muster::topology_sync
