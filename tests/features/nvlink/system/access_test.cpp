#include "features/nvlink/rpc/server.h"
#include "served.h"
#include "support/refusal.h"

namespace muster::test {
namespace {

class GuardedFabric : public ServedFabric {
 protected:
  void SetUp() override {
    issue("ca", "ca", "");
    issue("other-ca", "ca", "");
    issue("server", "server", "ca");
    issue("operator", "operator", "ca");
    issue("unlisted", "unlisted", "ca");
    issue("outsider", "operator", "other-ca");
    folder.write("alice.token", "token-of-alice-0123456789\r\n");
    folder.write("bob.token", "token-of-bob-0123456789");
    folder.write("wrong.token", "token-of-nobody-0123456789");
    folder.write("access.yaml",
                 "clients:\n"
                 "- {name: alice, role: admin, tokenFile: alice.token}\n"
                 "- {name: bob, role: read-only, tokenFile: bob.token}\n"
                 "- {name: the-operator, role: admin, certificate: operator}\n");
  }

  void issue(const std::string& file, const std::string& name, const std::string& signer) const {
    Strings words = {"openssl",
                     "req",
                     "-x509",
                     "-newkey",
                     "ec",
                     "-pkeyopt",
                     "ec_paramgen_curve:P-256",
                     "-nodes",
                     "-subj",
                     "/CN=" + name,
                     "-keyout",
                     folder.path(file + ".key"),
                     "-out",
                     folder.path(file + ".pem")};
    if (!signer.empty()) {
      words.insert(words.end(),
                   {"-CA", folder.path(signer + ".pem"), "-CAkey", folder.path(signer + ".key"), "-addext",
                    "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"});
    }
    output_of(words);
  }

  Strings by_token(const std::string& name) const {
    return {"--tls-ca", folder.path("ca.pem"), "--token-file", folder.path(name + ".token")};
  }
  Strings by_certificate(const std::string& name) const {
    return {"--tls-ca",  folder.path("ca.pem"),     "--tls-cert", folder.path(name + ".pem"),
            "--tls-key", folder.path(name + ".key")};
  }
  Strings guarded() const {
    Strings arguments = by_certificate("server");
    arguments.insert(arguments.end(), {"--model", "nvl8", "--access", folder.path("access.yaml")});
    return arguments;
  }
};

TEST_F(GuardedFabric, RolesHoldAndChangesAreLoggedByName) {
  serve(guarded());
  done("remove default worker2", by_token("alice"));
  done("create a worker2", by_certificate("operator"));
  for (const char* change : {"delete a", "link down worker1", "reset worker1"}) {
    const Ended denied = fabric(change, by_token("bob"));
    EXPECT_EQ(denied.status, 1);
    EXPECT_EQ(denied.errors, "refused: PERMISSION_DENIED: bob may only read\n");
  }
  for (const Strings& stranger :
       {Strings(),
        {"--tls-ca", folder.path("ca.pem")},
        by_token("wrong"),
        by_certificate("unlisted"),
        by_certificate("outsider"),
        {"--tls-ca", folder.path("other-ca.pem"), "--token-file", folder.path("alice.token")}}) {
    const Ended ended = fabric("partitions", stranger);
    EXPECT_EQ(ended.status, 3) << join(stranger, " ");
    EXPECT_EQ(ended.output, "");
  }
  const std::string log = done("log", by_token("bob"));
  EXPECT_THAT(log, HasSubstr("alice  [rack1] removed worker2:0-3"));
  EXPECT_THAT(log, HasSubstr("the-operator  [rack1] created partition 2 (a)"));
  EXPECT_THAT(server->errors(), HasSubstr("denied a change to bob"));
  EXPECT_THAT(log + server->errors(), testing::Not(HasSubstr("token-of")));
}

TEST_F(GuardedFabric, BeyondLoopbackNothingIsOpen) {
  const auto judge = [&](const std::string& address, bool tls, bool clients) {
    nvlink::Listening listening{.address = nvlink::parse_address(address, nvlink::kGrpcPort)};
    if (tls) listening.tls = nvlink::read_tls_files("", folder.path("server.pem"), folder.path("server.key"));
    if (clients) listening.access.emplace(folder.path("access.yaml"));
    return refusal([&] { nvlink::check_protection(listening); });
  };
  for (const char* address :
       {"0.0.0.0:1", "[::]:1", "192.0.2.1", "127.0.0.1.example", "localhost.example:1"}) {
    EXPECT_THAT(judge(address, true, false), HasSubstr("is not loopback")) << address;
    EXPECT_THAT(judge(address, false, true), HasSubstr("is not loopback")) << address;
    EXPECT_EQ(judge(address, true, true), "(accepted)");
  }
  for (const char* address : {"127.0.0.1:1", "127.3.2.1", "localhost:1", "[::1]:1", ":1"})
    EXPECT_EQ(judge(address, false, false), "(accepted)");
  EXPECT_THAT(refusal([&] { nvlink::read_tls_files("", folder.path("server.pem"), folder.path("ca.key")); }),
              HasSubstr("is not the key of"));
  folder.write("bob.token", "short");
  EXPECT_THAT(refusal([&] { nvlink::Access(folder.path("access.yaml")); }),
              HasSubstr("at least 16 characters"));
}

// In a network of its own, where every interface is only loopback and the default ports are free.
TEST_F(GuardedFabric, MetricsBeyondLoopbackNeedTlsAndAToken) {
  if (!run_process({.words = {"unshare", "-rn", "ip", "link", "set", "lo", "up"}}, 1min).status.ok())
    GTEST_SKIP() << "this machine allows no network namespace";
  const std::string script = folder.script("scrape", R"sh(
      ip link set lo up && cd "${0%/*}" && muster=$1 && shift && export MUSTER_STATE_DIR=$PWD || exit
      for flag in --listen --metrics-listen; do
        timeout 60 "$muster" fabric serve --model nvl8 $flag 0.0.0.0; echo $?
      done
      coproc "$muster" fabric serve --listen 0.0.0.0 --metrics-listen 0.0.0.0 "$@"
      head -n 2 <&"${COPROC[0]}"
      for token in bob wrong; do
        curl -s --noproxy '*' --cacert ca.pem -o /dev/null -w '%{http_code}\n' \
          --oauth2-bearer "$(<$token.token)" https://127.0.0.1:9372/metrics
      done
      "$muster" fabric gpus worker1:0 --tls-ca ca.pem --token-file bob.token --timeout 1m | wc -l)sh");
  Strings words = {"unshare", "-rn", script, build_path("muster")};
  for (const std::string& word : guarded()) words.push_back(word);
  EXPECT_EQ(output_of(words), "2\n2\ngrpc 0.0.0.0:9370\nmetrics 0.0.0.0:9372\n200\n401\n2\n");
}

}  // namespace
}  // namespace muster::test
