#include <gmock/gmock.h>

#include <atomic>
#include <list>
#include <optional>
#include <thread>

#include "clients/kube/client.h"
#include "operator/webhook/certificates.h"

namespace muster::webhook {
namespace {

/// A TLS server that counts its handshakes, and would wait a day on an idle connection.
class Connections : public testing::Test {
 protected:
  static constexpr size_t kThreads = 4;

  Connections() {
    setenv("no_proxy", "*", 1);
    server.emplace(
        "127.0.0.1:0",
        [](const HttpRequest&) {
          return HttpResponse{200, "ok"};
        },
        [this] {
          ++handshakes;
          return identity_;
        },
        HttpConnections{.threads = kThreads, .idle_limit = std::chrono::days(1)});
  }

  kube::Client caller() const {
    return kube::Client({.server = "https://127.0.0.1:" + std::to_string(server->port()),
                         .authority = identity_.certificate})
        .with_patience({});
  }

 private:
  TlsIdentity identity_ = issue_certificate({"127.0.0.1"}, current_time(), std::chrono::days(1));

 protected:
  std::atomic<int> handshakes = 0;
  std::optional<HttpServer> server;
};

TEST_F(Connections, StayOpenWhileIdleAndDoNotHoldUpTheServersEnd) {
  const kube::Client client = caller();
  client.send({.path = "/"});
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  client.send({.path = "/"});
  EXPECT_EQ(handshakes, 1);
  server.reset();
  EXPECT_THROW(client.send({.path = "/"}), kube::ApiError);
}

TEST_F(Connections, ThatAreIdleLockNoCallerOut) {
  std::list<kube::Client> idle;
  while (idle.size() < 3 * kThreads) EXPECT_EQ(idle.emplace_back(caller()).send({.path = "/"}), "ok");
}

TEST_F(Connections, AreLeftByTheirCallersOnceTheServerDrains) {
  const kube::Client client = caller();
  client.send({.path = "/"});
  server->drain();
  for (int i = 0; i < 3; ++i) EXPECT_EQ(client.send({.path = "/"}), "ok");
  EXPECT_EQ(handshakes, 3);
}

}  // namespace
}  // namespace muster::webhook
