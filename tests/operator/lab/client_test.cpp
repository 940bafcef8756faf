#include <fmt/core.h>

#include <thread>

#include "clients/kube/events.h"
#include "clients/kube/informer.h"
#include "clients/kube/leader.h"
#include "formats/doc/write.h"
#include "support/kube/lab.h"

namespace muster::test {
namespace {

using kube::kConfigMaps;

class RealClient : public KubeLabTest {
 protected:
  Doc config_map(const std::string& name, const std::string& value, const std::string& key = "value") const {
    Doc object = kube::new_object(kConfigMaps, {ns, name});
    kube::at(object, {"metadata", "labels"}).set("ours", "yes");
    kube::at(object, {"data"}).set(key, value);
    return object;
  }

  /// The ApiError that `call` throws.
  static kube::ApiError refusal_of(const std::function<void()>& call) {
    try {
      call();
    } catch (const kube::ApiError& error) {
      return error;
    }
    return {200, "", "nothing was refused"};
  }
};

TEST_F(RealClient, WritesAndPagesThroughObjects) {
  const Doc first = client().create(kConfigMaps, config_map("a", "1"));
  EXPECT_FALSE(client().create_if_absent(kConfigMaps, config_map("a", "2")));
  EXPECT_FALSE(client().find(kConfigMaps, {ns, "b"}));
  EXPECT_FALSE(client().find(kConfigMaps, {ns, ""}));
  EXPECT_FALSE(client().remove(kConfigMaps, {ns, ""}));

  client().apply(kConfigMaps, config_map("a", "x", "old"));
  EXPECT_EQ(to_json(client().apply(kConfigMaps, config_map("a", "y", "new"))["data"]),
            R"({"new":"y","value":"1"})");
  EXPECT_TRUE(refusal_of([&] { client().update(kConfigMaps, first); }).conflict());

  const auto increment = [&] {
    for (int i = 0; i < 5; ++i) {
      client().modify(kConfigMaps, {ns, "a"}, [](Doc& object) {
        kube::at(object, {"data"})
            .set("value", std::to_string(*parse_int(object["data"]["value"].text()) + 1));
      });
    }
  };
  {
    const std::jthread other(increment);
    increment();
  }
  EXPECT_EQ(client().get(kConfigMaps, {ns, "a"})["data"]["value"].text(), "11");

  client().set_finalizer(kConfigMaps, {ns, "a"}, "muster.dev/test", true);
  EXPECT_FALSE(client().remove(kConfigMaps, {ns, "a"}, {.uid = "another"}));
  EXPECT_TRUE(client().remove(kConfigMaps, {ns, "a"}));
  EXPECT_TRUE(kube::is_deleting(client().get(kConfigMaps, {ns, "a"})));
  client().set_finalizer(kConfigMaps, {ns, "a"}, "muster.dev/test", false);
  EXPECT_FALSE(client().find(kConfigMaps, {ns, "a"}));

  for (int i = 0; i < 260; ++i) client().create(kConfigMaps, config_map(fmt::format("many-{}", i), ""));
  int pages = 0;
  client().observe([&](const std::string&, int) { ++pages; });
  const std::vector<Doc> all = client().list(kConfigMaps, {ns, "ours in (yes, no)"});
  client().observe({});
  EXPECT_EQ(pages, 2);
  ASSERT_EQ(all.size(), 260);
  for (int i = 0; i < 2; ++i) kube::record_event(client(), all[0], kube::Severity::kWarning, "Seen", "twice");
  EXPECT_THAT(kubectl({"describe", "configmap", "many-0"}),
              testing::ContainsRegex("Warning +Seen .*x2.*twice"));
  client().remove_all(kConfigMaps, {ns, "ours=yes"});
  EXPECT_THAT(client().list(kConfigMaps, {ns, "ours"}), IsEmpty());

  EXPECT_EQ(client().discover("batch/v1", "CronJob").value().plural, "cronjobs");
  EXPECT_FALSE(client().discover("absent.example/v1", "Thing"));
}

TEST_F(RealClient, VerifiesTheServerAndTakesTokensFromAPlugin) {
  const auto list_with = [&](const kube::Config& config) {
    return refusal_of([&] { kube::Client(config).list(kConfigMaps, {ns}); });
  };
  kube::Config config = client().config();
  config.server_name = "kubernetes.default.svc";
  EXPECT_EQ(list_with(config).status, 200);
  config.server_name = "another.example";
  EXPECT_EQ(list_with(config).reason, "Untrusted");
  config = client().config();
  config.authority.clear();
  EXPECT_EQ(list_with(config).reason, "Untrusted");
  config.skip_verification = true;
  EXPECT_EQ(list_with(config).status, 200);

  const std::string token(trim(kubectl({"create", "token", "default"})));
  const std::string plugin = folder.script("plugin", R"(echo "{\"status\": {\"token\": \"$TOKEN\"}}")");
  config = {.server = config.server, .authority = client().config().authority};
  config.plugin = Doc::object(
      {{"command", plugin}, {"env", Doc::array({Doc::object({{"name", "TOKEN"}, {"value", token}})})}});
  const kube::ApiError denied = list_with(config);
  EXPECT_EQ(denied.status, 403);
  EXPECT_THAT(denied.what(), HasSubstr("system:serviceaccount:" + ns + ":default"));
}

TEST_F(RealClient, WatchesAndLeasesOutlastARestartOfTheServer) {
  client().create(kConfigMaps, config_map("kept", "1"));
  client().create(kConfigMaps, config_map("doomed", "1"));
  kube::Informer informer(client(), kConfigMaps, {ns, "ours"});
  informer.add_index("value", [](const Doc& object) { return object["data"]["value"].text(); });
  informer.start();
  informer.wait_until_synced(1min);
  EXPECT_EQ(informer.find_by("value", "1").size(), 2);
  kube::Election first(client(), {ns, "lease"}, "first", 2s);
  ASSERT_TRUE(first.acquire({}));

  lab("kubernetes", {"stop", "api"});
  EXPECT_FALSE(first.hold({}));
  EXPECT_TRUE(eventually([&] { return !informer.failure().empty(); }));
  std::jthread writer([&] { client().with_patience(4min).apply(kConfigMaps, config_map("kept", "2")); });
  lab("kubernetes", {"start", "api"});
  writer.join();
  client().remove(kConfigMaps, {ns, "doomed"});
  EXPECT_TRUE(eventually([&] { return informer.size() == 1 && informer.find_by("value", "2").size() == 1; }));
  EXPECT_THAT(informer.find_by("value", "1"), IsEmpty());
  EXPECT_TRUE(eventually([&] { return informer.failure().empty(); })) << informer.failure();

  kube::Election second(client(), {ns, "lease"}, "second", 1h);
  ASSERT_TRUE(second.acquire({}));
  EXPECT_FALSE(first.hold({}));
  second.release();
  EXPECT_TRUE(first.acquire({}));
}

}  // namespace
}  // namespace muster::test
