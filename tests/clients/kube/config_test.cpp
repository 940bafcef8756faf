#include "clients/kube/config.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/files.h"
#include "clients/kube/identity.h"
#include "clients/kube/request.h"
#include "formats/doc/parse.h"
#include "support/refusal.h"
#include "support/temp_dir.h"

namespace muster::kube {
namespace {

using test::refusal;
using testing::HasSubstr;

constexpr const char* kTwoContexts = R"(apiVersion: v1
kind: Config
current-context: east
clusters:
- {name: east, cluster: {server: "https://east.invalid/", certificate-authority: ca.crt}}
- {name: west, cluster: {server: "west.invalid:6443", certificate-authority-data: V0VTVA==}}
users:
- {name: ann, user: {token: secret}}
contexts:
- {name: east, context: {cluster: east, user: ann, namespace: team}}
- {name: west, context: {cluster: west}}
)";

class Kubeconfig : public testing::Test {
 protected:
  void TearDown() override { unsetenv("KUBECONFIG"); }

  Config with_user(const std::string& user) const {
    return load_config({.file = folder.write("config",
                                             "current-context: a\n"
                                             "clusters: [{name: a, cluster: {server: a.invalid}}]\n"
                                             "contexts: [{name: a, context: {cluster: a, user: a}}]\n"
                                             "users: [{name: a, user: " +
                                                 user + "}]\n")});
  }

  static std::string failure_of(const Config& config) {
    try {
      return Identity(config).current().token;
    } catch (const ApiError& error) {
      return error.what();
    }
  }

  test::TempDir folder;
};

TEST_F(Kubeconfig, AContextChoosesClusterUserAndNamespaceHoweverTheFileWasSaved) {
  folder.write("ca.crt", "EAST");
  std::string windows = "\xEF\xBB\xBF";
  std::string wide = "\xFF\xFE";
  for (const char c : std::string_view(kTwoContexts)) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    wide += {c, '\0'};
  }
  for (const std::string& text : {std::string(kTwoContexts), windows, wide}) {
    const std::string file = folder.write("config", text);
    const Config east = load_config({.file = file});
    EXPECT_EQ(east.server, "https://east.invalid");
    EXPECT_EQ(east.authority, "EAST");
    EXPECT_EQ(east.credentials.token, "secret");
    EXPECT_EQ(east.ns, "team");
    const Config west = load_config({.file = file, .context = "west"});
    EXPECT_EQ(west.server, "https://west.invalid:6443");
    EXPECT_EQ(west.authority, "WEST");
    EXPECT_EQ(west.credentials.token, "");
    EXPECT_EQ(west.ns, "default");
    EXPECT_EQ(load_config({.file = file, .ns = "other"}).ns, "other");
  }
}

TEST_F(Kubeconfig, OfSeveralFilesTheFirstToNameSomethingWins) {
  const std::string first = folder.write(
      "first",
      R"({"current-context": "west", "contexts": [{"name": "west", "context": {"cluster": "west", "user": "ann"}}]})");
  const std::string paths = folder.path("absent") + "::" + first + ":" + folder.write("empty", "") + ":" +
                            folder.write("second", kTwoContexts);
  setenv("KUBECONFIG", paths.c_str(), 1);
  const Config config = load_config();
  EXPECT_EQ(config.authority, "WEST");
  EXPECT_EQ(config.credentials.token, "secret");
}

TEST_F(Kubeconfig, FaultsNameTheirPlace) {
  const std::string file = folder.write("config", kTwoContexts);
  EXPECT_THAT(refusal([&] { load_config({.file = file}); }), HasSubstr("config:5: certificate-authority: "));
  EXPECT_THAT(refusal([&] { load_config({.file = file, .context = "wesst"}); }),
              HasSubstr("did you mean 'west'"));
  EXPECT_THAT(refusal([&] { load_config({.file = folder.write("pod", "kind: Pod")}); }),
              HasSubstr("not a kubeconfig"));
  EXPECT_THAT(refusal([&] { load_config({.file = folder.write("empty", "")}); }),
              HasSubstr("no current-context"));
  EXPECT_THAT(refusal([&] { with_user("{client-key-data: '%%'}"); }),
              HasSubstr("config:4: client-key-data: not base64"));
  EXPECT_THAT(refusal([&] { with_user("{auth-provider: {name: gcp}}"); }), HasSubstr("use an exec plugin"));
}

TEST_F(Kubeconfig, ATokenFileIsReadAgainWhenItsTokenIsRefused) {
  folder.write("token", "old\n");
  const Config config = with_user("{tokenFile: token}");
  Identity identity(config);
  const Credentials old = identity.current();
  EXPECT_EQ(old.token, "old");
  EXPECT_FALSE(identity.renew(old));
  std::filesystem::remove(folder.path("token"));
  EXPECT_FALSE(identity.renew(old));
  folder.write("token", "new");
  EXPECT_TRUE(identity.renew(old));
  EXPECT_EQ(identity.current().token, "new");
}

TEST_F(Kubeconfig, APluginRunsAgainOnlyWhenItsTokenHasExpiredOrIsRefused) {
  folder.script("plugin", R"sh(echo "$KUBERNETES_EXEC_INFO" >>"$0.calls"
printf '{"status": {"token": "%s-%s", "expirationTimestamp": "%s"}}' "$1" "$(wc -l <"$0.calls")" "$UNTIL")sh");
  const auto expiring = [&](const std::string& until) {
    return with_user(
        "{exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, args: ['a $b'], "
        "provideClusterInfo: true, env: [{name: UNTIL, value: '" +
        until + "'}]}}");
  };
  const Config lasting = expiring("2999-01-01T00:00:00Z");
  Identity identity(lasting);
  EXPECT_EQ(identity.current().token, "a $b-1");
  EXPECT_EQ(parse_json(read_file(folder.path("plugin.calls")), "")["spec"]["cluster"]["server"].text(),
            "https://a.invalid");
  EXPECT_TRUE(identity.renew(identity.current()));
  EXPECT_EQ(identity.current().token, "a $b-2");

  const Config expired = expiring("2001-01-01T00:00:00+02:00");
  Identity other(expired);
  EXPECT_EQ(other.current().token, "a $b-3");
  EXPECT_EQ(other.current().token, "a $b-4");
}

TEST_F(Kubeconfig, APluginThatFailsIsQuotedButNotItsOutput) {
  EXPECT_THAT(failure_of(with_user("{exec: {command: no-such-plugin, installHint: See the manual}}")),
              HasSubstr("not installed. See the manual"));
  folder.script("expired", "echo 'log in again' >&2; exit 4");
  EXPECT_THAT(failure_of(with_user("{exec: {command: ./expired}}")), HasSubstr("status 4: log in again"));
  folder.script("bare", "echo hunter2");
  EXPECT_THAT(failure_of(with_user("{exec: {command: ./bare}}")), testing::EndsWith("it did not print JSON"));
}

}  // namespace
}  // namespace muster::kube
