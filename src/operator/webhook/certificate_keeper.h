#pragma once

#include <mutex>
#include <string>

#include "clients/http/server.h"
#include "clients/kube/client.h"

namespace muster::webhook {

inline const kube::Kind kWebhookConfigurations{"admissionregistration.k8s.io/v1",
                                               "MutatingWebhookConfiguration",
                                               "mutatingwebhookconfigurations", false};

/// Keeps the webhook's certificate in a Secret that all replicas share, and has the API server trust it.
/// Each replica runs one; their writes conflict, and so agree.
class CertificateKeeper {
 public:
  /// `name` is that of the MutatingWebhookConfiguration, whose addresses the certificate is for, and of the
  /// Secret in the client's namespace.
  CertificateKeeper(kube::Client client, std::string name)
      : client_(std::move(client)), name_(std::move(name)) {}

  /// Issues, renews and publishes as needed. Throws CouldNotTest, and then keeps the certificate that it had.
  void refresh();
  /// From any thread. Throws CouldNotTest until a refresh has succeeded.
  TlsIdentity identity() const;

 private:
  kube::Client client_;
  std::string name_;
  mutable std::mutex mutex_;
  TlsIdentity identity_;
};

}  // namespace muster::webhook
