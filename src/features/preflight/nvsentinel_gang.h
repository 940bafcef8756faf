#pragma once

#include <optional>

#include "features/preflight/meeting.h"
#include "model/groups/layout.h"

namespace muster::preflight {

/// A pod's meeting inside NVSentinel's own preflight, from the list of peers that NVSentinel mounts. That
/// list is sorted by pod name, which is no launcher's order; so each pod brings its own index to the meeting.
class NvsentinelGang {
 public:
  /// `env` is a check container's. Throws InvalidInput.
  NvsentinelGang(Environment env, const PreflightSettings& settings);

  /// Waits until all peers are listed. A pod that is in no gang meets only itself. Throws CouldNotTest.
  const Meeting& meeting();

 private:
  /// Names and addresses.
  using Peers = std::map<std::string, std::string>;

  Meeting meeting_of(const Peers& peers);

  Environment env_;
  const PreflightSettings& settings_;
  JobLayout layout_;
  Peers peers_;
  std::optional<Meeting> meeting_;
};

}  // namespace muster::preflight
