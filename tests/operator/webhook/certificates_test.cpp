#include "operator/webhook/certificates.h"

#include <gmock/gmock.h>

#include <array>
#include <atomic>

#include "clients/kube/client.h"

namespace muster::webhook {
namespace {

using std::chrono::days;
const Strings kHosts = {"muster.system.svc", "127.0.0.1"};
constexpr Duration kLife = days(100);

/// Whether a real TLS client that trusts `bundle` accepts a server with `identity`.
bool trusted(const TlsIdentity& identity, const std::string& bundle, const std::string& name = "") {
  setenv("no_proxy", "*", 1);
  const HttpServer server(
      "127.0.0.1:0",
      [](const HttpRequest&) {
        return HttpResponse{200, "ok"};
      },
      [&] { return identity; });
  try {
    const kube::Client client({.server = "https://127.0.0.1:" + std::to_string(server.port()),
                               .authority = bundle,
                               .server_name = name});
    return client.with_patience({}).send({.path = "/"}) == "ok";
  } catch (const kube::ApiError&) {
    return false;
  }
}

TEST(Certificates, AreTrustedForTheirHostsAlone) {
  const CertificateSet set = renewed({}, kHosts, current_time(), kLife);
  const TlsIdentity other = issue_certificate(kHosts, current_time(), kLife);
  EXPECT_TRUE(trusted(set.serving, other.certificate + set.bundle()));
  EXPECT_TRUE(trusted(set.serving, set.bundle(), "muster.system.svc"));
  EXPECT_FALSE(trusted(set.serving, set.bundle(), "other.system.svc"));
  EXPECT_FALSE(trusted(other, set.bundle()));
}

TEST(Certificates, RotateWithoutADayOnWhichAReplicaOrAServerIsBehind) {
  const Time start = current_time();
  CertificateSet set = renewed({}, kHosts, start, kLife);
  int changes = 0;
  for (int day = 1; day <= 200; ++day) {
    const CertificateSet next = renewed(set, kHosts, start + days(day), kLife);
    EXPECT_THAT(set.bundle(), testing::HasSubstr(next.serving.certificate)) << day;
    EXPECT_THAT(next.bundle(), testing::HasSubstr(set.serving.certificate)) << day;
    EXPECT_EQ(renewed(next, kHosts, start + days(day), kLife).bundle(), next.bundle()) << day;
    changes += next.serving.certificate != set.serving.certificate ? 1 : 0;
    set = next;
  }
  EXPECT_EQ(changes, 3);
}

TEST(Certificates, AreReplacedAtOnceIfTheyCannotServe) {
  const Time now = current_time();
  const TlsIdentity good = issue_certificate(kHosts, now, kLife);
  for (const TlsIdentity& bad : {issue_certificate(kHosts, now - days(101), kLife),
                                 issue_certificate({"old.system.svc"}, now, kLife),
                                 {good.certificate, issue_certificate(kHosts, now, kLife).key},
                                 {good.certificate.substr(0, 200), good.key}}) {
    const CertificateSet set = renewed({.serving = bad}, kHosts, now, kLife);
    EXPECT_NE(set.serving.certificate, bad.certificate);
    EXPECT_EQ(set.bundle(), set.serving.certificate);
  }
}

TEST(Certificates, ARunningServerTakesUpARenewedOne) {
  setenv("no_proxy", "*", 1);
  const std::array identities = {issue_certificate(kHosts, current_time(), kLife),
                                 issue_certificate(kHosts, current_time(), kLife)};
  std::atomic<int> current = 0;
  const HttpServer server(
      "127.0.0.1:0",
      [](const HttpRequest&) {
        return HttpResponse{200, "ok"};
      },
      [&] { return identities.at(current); });
  for (const int turn : {0, 0, 1}) {
    current = turn;
    const kube::Client client({.server = "https://127.0.0.1:" + std::to_string(server.port()),
                               .authority = identities.at(turn).certificate});
    EXPECT_EQ(client.with_patience({}).send({.path = "/"}), "ok");
  }
}

}  // namespace
}  // namespace muster::webhook
