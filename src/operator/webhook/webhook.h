#pragma once

#include <map>
#include <string>

#include "clients/kube/manager.h"
#include "operator/webhook/review.h"

namespace muster::webhook {

struct WebhookSettings {
  /// HOST:PORT.
  std::string listen;
  /// The MutatingWebhookConfiguration that calls it, and the Secret that holds its certificate.
  std::string name;
};

/// Serves each mutation at /mutate/NAME, from now on and on every replica. Throws InvalidInput or
/// CouldNotTest if it cannot listen.
void serve_webhook(kube::Manager& manager, const WebhookSettings& settings,
                   std::map<std::string, Mutation> mutations);

}  // namespace muster::webhook
