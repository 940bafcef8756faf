#include <csignal>
#include <filesystem>

#include "base/files.h"
#include "served.h"

namespace muster::test {
namespace {

constexpr const char* kInCliqueTwo =
    "index, fabric.clusterUuid, fabric.cliqueId\n0, 5d2c7e10-3b1a-4c55-8e21-0a9f6b7c4d33, 2\n";

TEST_F(ServedFabric, ObservesGpusThroughNvml) {
  // In place of ssh: each host has the doubles of the GPU libraries, with the settings in its file.
  const std::string ssh = folder.script("ssh", R"(set -a; source "${0%/*}/$1" || exit 255; exec sh -c "$2")");
  const auto set_host = [&](const std::string& host, const std::string& settings) {
    const std::string libraries = "LD_LIBRARY_PATH=" + build_path("tests/node/probe/doubles") + "\n";
    std::filesystem::rename(folder.write("next", libraries + settings), folder.path(host));
  };
  set_host("n1", "DOUBLE_CLIQUE=7");
  set_host("n2", "DOUBLE_CLIQUE=9 DOUBLE_GPUS=4 DOUBLE_FAULTS=fabric-degraded:1,lost:2");
  set_host("hgx", "");
  serve({"--observe", "n[1-2],hgx,dead", "--ssh", ssh, "--read-with", build_path("muster-probe") + " fabric",
         "--interval", "300ms"});
  const auto shows = [&](const std::string& line, const std::string& words) {
    EXPECT_TRUE(eventually([&] { return contains(fabric(line).output, words); })) << words << "\n"
                                                                                  << fabric(line).output;
  };
  shows("gpus n1", "18/18");
  shows("gpus n2:1", "degraded: its bandwidth is degraded");
  shows("gpus n2:2", "no-nvlink: the driver cannot reach it");
  shows("gpus hgx", "healthy");
  shows("domain", "unread: dead: " + ssh + " exited with status 255");
  EXPECT_EQ(cliques("n1") + ", " + cliques("n2") + ", " + cliques("hgx"), "7 7, 9 9 0 9, 0 0");
  EXPECT_THAT(fabric("remove 7 n1").errors, HasSubstr("NMX_ST_NOT_SUPPORTED"));
  const std::string metrics = scrape();
  EXPECT_THAT(metrics, testing::ContainsRegex("nvlink_gpu_tx_bytes_total[^\n]*\"n1\"[^\n]* 75497472\n"));
  EXPECT_THAT(metrics, testing::ContainsRegex("nvlink_gpu_rx_bytes_total[^\n]*\"n1\"[^\n]* 73728\n"));
  const std::string tenants = folder.write("t.yaml", "partitions: [{name: a, id: 7, members: 'n1,n2:0'}]");
  EXPECT_THAT(fabric("diff", {tenants}).output,
              HasSubstr("move n2:0 from partition 9 (clique-9) to partition 7 (a)"));

  set_host("n1", "DOUBLE_CLIQUE=7 DOUBLE_FAULTS=link-down:0");
  shows("log", "gpu0: 1 of 18 NVLinks is down (link 5)");
  set_host("n1", "exit 255");
  shows("gpus n1", "unknown");
  EXPECT_EQ(cliques("n1"), "7 7");
  EXPECT_THAT(scrape(), HasSubstr("nvlink_host_readable{host=\"n1\"} 0\n"));
}

TEST_F(ServedFabric, ObservesSavedOutputUntilItIsStale) {
  std::filesystem::create_directory(folder.path("hosts"));
  const std::string file = folder.write("hosts/n1.example.csv",
                                        "\xEF\xBB\xBFindex, fabric.clusterUuid, fabric.cliqueId\r\n"
                                        "0, 5d2c7e10-3b1a-4c55-8e21-0a9f6b7c4d33, 2");
  serve({"--observe-dir", folder.path("hosts"), "--interval", "200ms"});
  ASSERT_TRUE(eventually([&] { return fabric("gpus n1.example").status == 0; })) << done("domain");
  EXPECT_EQ(cliques("n1.example"), "2");
  std::filesystem::last_write_time(file, std::chrono::file_clock::now() - 6min);
  EXPECT_TRUE(eventually([&] { return contains(done("gpus"), "is older than 5m"); })) << done("gpus");
}

TEST_F(ServedFabric, ALostGpuOrHostIsStillMissedAfterARestart) {
  std::filesystem::create_directory(folder.path("hosts"));
  const auto set_gpus = [&](const std::string& host, const Strings& uuids) {
    std::string text = "<?xml version=\"1.0\" ?>\n<nvidia_smi_log>\n<attached_gpus>" +
                       std::to_string(uuids.size()) + "</attached_gpus>\n";
    for (const std::string& uuid : uuids) {
      text.append("<gpu id=\"0000000")
          .append(uuid)
          .append(":01:00.0\">\n<uuid>GPU-")
          .append(uuid)
          .append(
              "</uuid>\n<fabric>\n<state>Completed</state>\n<status>Success</status>\n<cliqueId>2</"
              "cliqueId>\n"
              "<clusterUuid>5d2c7e10-3b1a-4c55-8e21-0a9f6b7c4d33</clusterUuid>\n</fabric>\n</gpu>\n");
    }
    replace_file(folder.path("hosts/" + host), text + "</nvidia_smi_log>\n");
  };
  const auto shows = [&](const std::string& line, const std::string& words) {
    EXPECT_TRUE(eventually([&] { return contains(fabric(line).output, words); })) << words << "\n"
                                                                                  << fabric(line).output;
  };
  set_gpus("n1", {"a", "b", "c"});
  set_gpus("n2", {"d"});
  serve({"--observe-dir", folder.path("hosts"), "--interval", "200ms"});
  shows("gpus n1:2", "healthy");
  shows("gpus n2", "healthy");
  // They go while the server is down.
  server->kill(SIGKILL);
  set_gpus("n1", {"a", "c"});
  std::filesystem::remove(folder.path("hosts/n2"));
  for (int start = 0; start < 2; ++start) {
    server->start();
    shows("gpus n1:1", "no-nvlink: the driver no longer lists it");
    shows("gpus n2", "has no file for it");
    EXPECT_EQ(cliques("n1"), "2 0 2");
    server->kill(SIGKILL);
  }
  set_gpus("n1", {"a", "e", "c"});
  server->start();
  shows("gpus n1:1", "healthy");
}

TEST_F(ServedFabric, ObservesThroughNvidiaSmiByDefaultAndMissesAListingThatFails) {
  folder.script("nvidia-smi", R"(exec cat "${0%/*}/smi $*")");
  folder.write("smi -q -x", R"(<?xml version="1.0" ?>
<nvidia_smi_log>
<attached_gpus>1</attached_gpus>
<gpu id="00000008:01:00.0">
<uuid>GPU-a</uuid>
<fabric><state>Completed</state><status>Success</status><cliqueId>2</cliqueId>
<clusterUuid>5d2c7e10-3b1a-4c55-8e21-0a9f6b7c4d33</clusterUuid></fabric>
</gpu>
</nvidia_smi_log>
)");
  const std::string gpu = "GPU 0: NVIDIA GB200 (UUID: GPU-a)\n";
  const std::string links =
      folder.write("smi nvlink -s", gpu + "\t Link 0: 50 GB/s\n\t Link 1: <inactive>\n");
  folder.write("smi nvlink -gt d", gpu + "\t Link 0: Data Tx: 3 KiB\n");
  serve({"--observe", "n1", "--ssh", folder.script("ssh", R"(PATH=${0%/*}:$PATH exec sh -c "$2")"),
         "--interval", "200ms"});
  ASSERT_TRUE(eventually([&] { return contains(done("gpus"), "1 of 2 NVLinks is down"); })) << done("domain");
  EXPECT_THAT(scrape(), testing::ContainsRegex("nvlink_gpu_tx_bytes_total[^\n]* 3072\n"));
  std::filesystem::remove(links);
  EXPECT_TRUE(eventually([&] { return contains(done("gpus"), "no longer lists all the NVLinks of gpu0"); }))
      << done("gpus");
}

TEST_F(ServedFabric, AHostThatIsYetToBeReadDecidesNothing) {
  const std::string ssh =
      folder.script("ssh", R"(until [ -e "${0%/*}/$1" ]; do sleep 0.1; done; cat "${0%/*}/$1")");
  folder.write("n1", kInCliqueTwo);
  serve({"--observe", "n[1-2]", "--ssh", ssh});
  ASSERT_TRUE(eventually([&] { return fabric("gpus n1").status == 0; }));
  const std::string both = folder.write("both.yaml", "partitions: [{name: a, id: 2, members: 'n[1-2]'}]");
  const std::string one = folder.write("one.yaml", "partitions: [{name: a, id: 2, members: n1}]");
  EXPECT_EQ(fabric("diff", {both}).status, 3);
  EXPECT_EQ(fabric("diff --domain 5d2c7e10-3b1a-4c55-8e21-0a9f6b7c4d33", {one}).status, 3);
  EXPECT_EQ(muster({"admit", "--server", server->address(), "--nodes", "n[1-2]"}).status, 3);

  const std::string table = folder.write("table", "the last good one");
  const pid_t writer = start({"admit", "--server", server->address(), "--table", table, "--watch"});
  EXPECT_TRUE(eventually([&] { return contains(read_file(folder.path("errors")), "has yet to read n2"); }));
  EXPECT_EQ(read_file(table), "the last good one");
  replace_file(folder.path("n2"), kInCliqueTwo);
  EXPECT_TRUE(eventually([&] { return contains(read_file(table), " 2 2 n[1-2] "); }));
  kill(writer, SIGTERM);
  EXPECT_EQ(finish().status, 0);
  done("diff", {both});
  EXPECT_EQ(fabric("diff", {one}).status, 1);
}

}  // namespace
}  // namespace muster::test
