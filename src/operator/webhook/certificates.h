#pragma once

#include <string>

#include "base/text.h"
#include "base/units.h"
#include "clients/http/server.h"

namespace muster::webhook {

/// A self-signed certificate for `hosts`, which are names or addresses. It is its own authority. Throws
/// CouldNotTest.
TlsIdentity issue_certificate(const Strings& hosts, Time now, Duration lifetime);

/// A certificate is trusted for a quarter of its life before it is served, and until the one after it is
/// replaced, so that no replica and no API server is ever behind the others. Any may be empty.
struct CertificateSet {
  TlsIdentity serving;
  TlsIdentity next;
  std::string previous;

  /// All three, as PEM.
  std::string bundle() const { return serving.certificate + next.certificate + previous; }
};

/// `set` as it should be at `now`. One that is missing, damaged, expired or for other hosts is replaced at
/// once.
CertificateSet renewed(CertificateSet set, const Strings& hosts, Time now, Duration lifetime);

}  // namespace muster::webhook
