#pragma once

#include <functional>
#include <string>

#include "kube/client.h"

namespace muster::kube {

struct LogSource {
  Key pod;
  /// May be empty if the pod has only one.
  std::string container;
  /// Whether lines keep the kubelet's RFC 3339 prefix.
  bool timestamps = false;
};

/// Passes on a container's whole log in whole lines, each once, and returns true when the container has ended
/// and all is read. It waits for the container to start, and carries on where a broken stream left off. False
/// if the pod goes first or `stop` is requested. It holds its thread and one connection. Throws ApiError if
/// it is refused.
bool follow_log(const Client& client, const LogSource& source,
                const std::function<void(std::string_view lines)>& receive, const std::stop_token& stop);

/// The log so far, or its last `tail_lines`. Throws ApiError.
std::string read_log(const Client& client, const LogSource& source, std::optional<int> tail_lines = {});

}  // namespace muster::kube
