#include "features/nvlink/rpc/client.h"

#include <csignal>
#include <future>

#include "base/files.h"
#include "served.h"

namespace muster::test {
namespace {

TEST_F(ServedFabric, TheTranscriptWorksAsWritten) {
  serve();
  const Ended refused = fabric("create tray2 --id 7 worker2");
  EXPECT_EQ(refused.status, 1);
  EXPECT_EQ(refused.errors,
            "refused: NMX_ST_GPU_IN_USE: GPU worker2:0 is in partition 32766; remove it there first\n");
  done("remove default worker2");
  EXPECT_THAT(done("partitions"), HasSubstr("\nin no partition: worker2:0-3\n"));
  EXPECT_EQ(cliques("worker2"), "0 0 0 0");
  EXPECT_THAT(done("create tray2 --id 7 worker2"), HasSubstr("clique 7"));
  EXPECT_EQ(cliques("worker2"), "7 7 7 7");
  done("delete tray2");
  done("add default worker2");
  EXPECT_EQ(cliques("worker2"), "1 1 1 1");

  EXPECT_EQ(fabric("domain --json").json()["domains"].items().at(0)["gpus"].integer(), 8);
  done("port down 1 50");
  EXPECT_THAT(done("topology"), HasSubstr("down: worker2:1 link 14, to rack1 switch 1 port 50"));
  EXPECT_EQ(fabric("topology --json").json()["links"].items().size(), 144U);
  EXPECT_THAT(done("gpus worker2:1"), HasSubstr("17/18"));
  EXPECT_EQ(fabric("delete tray2 --json").json()["returnCode"].text(), "NMX_ST_PARTITION_ID_NOT_IN_USE");
  EXPECT_TRUE(server->kill(SIGTERM).ok());
  EXPECT_EQ(fabric("partitions").status, 3);
}

TEST_F(ServedFabric, BadUsageIsToldFromARefusal) {
  serve();
  for (const char* line :
       {"", "creat", "create", "create x --id 0", "create x --id 32766", "create x --id seven", "add default",
        "add default worker2:x", "delete a b", "partitions --id 3", "link sideways worker1", "diff"})
    EXPECT_EQ(fabric(line).status, 2) << line;
  EXPECT_EQ(fabric("gpus worker3").status, 1);
  const auto start = [&](Strings words) {
    words.insert(words.begin(),
                 {"fabric", "serve", "--metrics-listen", "127.0.0.1:0", "--listen", server->address()});
    return muster(words);
  };
  EXPECT_THAT(start({}).errors, HasSubstr("say what to serve"));
  EXPECT_EQ(start({"--model", "nvl8", "--hosts", "a,a"}).status, 2);
  const Ended second = start({"--model", "nvl8"});
  EXPECT_EQ(second.status, 3);
  EXPECT_THAT(second.errors, HasSubstr("Address already in use"));
}

TEST_F(ServedFabric, TenantsAreAppliedWholeAndVerified) {
  serve({"--model", "nvl8", "--hosts", "n[1-4]", "--clique-needs-reset"});
  const std::string first = "partitions: [{name: a, id: 7, members: n2}]\n";
  const std::string file = folder.write("tenants.yaml", first);
  const Ended before = fabric("diff", {file});
  EXPECT_EQ(before.status, 1);
  EXPECT_THAT(before.output, HasSubstr("move n2:0-3 from partition 32766 (default) to partition 7 (a)"));

  const Ended half =
      fabric("apply", {folder.write("bad.yaml", first + "---\npartitions: [{name: b, members: 'n3:9'}]")});
  EXPECT_EQ(half.status, 1);
  EXPECT_THAT(done("partitions"), testing::Not(HasSubstr(" a ")));

  const Ended unverified = fabric("apply --json", {file});
  EXPECT_EQ(unverified.status, 1);
  EXPECT_EQ(unverified.json()["drift"].items().at(0)["kind"].text(), "reset");
  EXPECT_THAT(done("apply --reset", {file}), HasSubstr("no drift: all 8 GPUs report the declared clique"));
  EXPECT_EQ(cliques("n2"), "7 7 7 7");
  done("diff");
  done("remove a n2:3");
  EXPECT_THAT(fabric("diff").output,
              HasSubstr("drift: rack1: move n2:3 from no partition to partition 7 (a)"));
}

TEST_F(ServedFabric, TheLogCanBeFollowed) {
  serve();
  const pid_t follower =
      start({"fabric", "--server", server->address(), "log", "--follow", "--timeout", "1m"});
  const auto printed = [&](const char* words) {
    return eventually([&] { return contains(read_file(folder.path("output")), words); });
  };
  ASSERT_TRUE(printed("started muster"));
  done("remove default worker2");
  done("add default worker2");
  EXPECT_TRUE(printed("added worker2:0-3"));
  kill(follower, SIGTERM);
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 0) << ended.errors;
  EXPECT_EQ(split(trim(ended.output), '\n').size(), 3U) << ended.output;
}

TEST_F(ServedFabric, AWatcherForWhomThereIsNoRoomWaitsAndAsks) {
  serve();
  const nvlink::ControllerEndpoint endpoint{.address = server->address(), .timeout = 1min};
  const uint64_t revision = nvlink::Client(endpoint).snapshot().revision;
  std::vector<std::future<bool>> watchers(140);
  for (std::future<bool>& watcher : watchers)
    watcher = std::async(std::launch::async,
                         [&] { return nvlink::Client(endpoint).wait_for_change(revision, 4s); });
  for (std::future<bool>& watcher : watchers) EXPECT_FALSE(watcher.get());
}

TEST_F(ServedFabric, ADomainThatIsNoLongerDescribedIsLoggedAndKept) {
  const auto describe = [&](const std::string& name) {
    return folder.write("domains.yaml", "domains: [{name: " + name + ", model: nvl8, hosts: " + name + "1}]");
  };
  serve({"--domains", describe("a")});
  done("remove default a1");
  for (const char* name : {"b", "a"}) {
    server->kill(SIGTERM);
    describe(name);
    server->start();
  }
  EXPECT_THAT(server->errors(), HasSubstr("the stored domain b is no longer described"));
  EXPECT_EQ(cliques("a1"), "0 0 0 0");
}

}  // namespace
}  // namespace muster::test
