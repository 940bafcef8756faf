#pragma once

#include <string>

#include "clients/kube/client.h"

namespace muster::kube {

enum class Severity { kNormal, kWarning };

/// Records an Event that `kubectl describe` shows for `object`, as read from the server. The same event again
/// raises its count. Nothing depends on events, so it is tried briefly and a failure is only logged.
void record_event(const Client& client, const Doc& object, Severity severity, const std::string& reason,
                  const std::string& message);

}  // namespace muster::kube
