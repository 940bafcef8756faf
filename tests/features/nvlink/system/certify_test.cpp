#include <csignal>

#include "served.h"
#include "support/nccl_output.h"

namespace muster::test {
namespace {

class CertifiedFabric : public ServedFabric {
 protected:
  /// Each job runs `during`, and prints a healthy table.
  Ended certify_hosts(const std::string& hosts, const std::string& during = "") {
    const std::string table = folder.write("table", nccl_output(400));
    const std::string launcher = folder.script("launcher", during + "\ncat " + table);
    return certify({"--backend", "command", "--launcher", launcher, "--hosts", hosts, "--fabric",
                    server->address(), "--fabric-timeout", "1m"});
  }
};

TEST_F(CertifiedFabric, ADegradedGpuFailsItsNodeByNameAndSparesItsPeers) {
  serve({"--model", "nvl8", "--hosts", "n[1-4]"});
  EXPECT_EQ(certify_hosts("n[1-4]").status, 0);
  done("link down n2:3 --links 5");
  done("remove default n4");
  const Ended ended = certify_hosts("n[1-4],n9");
  EXPECT_EQ(ended.status, 1) << ended.errors;
  EXPECT_THAT(ended.named("findings"), ElementsAre("n2 gpu3 DeviceFault"));
  EXPECT_THAT(ended.named("untested"), ElementsAre("n4 NotReady"));
  EXPECT_THAT(ended.output, HasSubstr("1 of 18 NVLinks is down (link 5)"));
  EXPECT_THAT(ended.output, HasSubstr("n9: unknown to the partition controller"));
  const std::string metrics = scrape();
  EXPECT_THAT(metrics, HasSubstr(R"(muster_host_verdict{host="n1",result="passed"} 1)"));
  EXPECT_THAT(metrics, HasSubstr(R"(muster_host_verdict{host="n2",result="failed"} 1)"));
  const Ended retest = muster({"certify", "--only-failed", "--backend", "command", "--launcher", "true"});
  EXPECT_EQ(retest.status, 2);
  EXPECT_THAT(retest.errors, HasSubstr("give --fabric again"));
  EXPECT_THAT(certify_hosts("n2").named("findings"), ElementsAre("n2 gpu3 DeviceFault"));
}

TEST_F(CertifiedFabric, AGroupAcrossCliquesAddsNoTraffic) {
  serve({"--model", "nvl8", "--hosts", "n[1-4]"});
  EXPECT_EQ(certify_hosts("n[2-3]").status, 0);
  EXPECT_THAT(scrape(), testing::Not(testing::ContainsRegex("_bytes_total[^\n]*} [1-9]")));
}

TEST_F(CertifiedFabric, ARetestAsksTheControllerAgain) {
  env["SLURM_CONF"] = folder.path("none");
  serve({"--model", "nvl8", "--hosts", "n[1-4]"});
  done("link down n2:3 --links 5");
  ASSERT_EQ(certify_hosts("n[1-4]").status, 1);
  EXPECT_THAT(muster({"retest", "n2", "-o", "json"}).named("findings"), ElementsAre("n2 gpu3 DeviceFault"));
  done("link up n2:3 --links 5");
  const Ended repaired = muster({"retest", "n2"});
  EXPECT_EQ(repaired.status, 0) << repaired.output << repaired.errors;
}

TEST_F(CertifiedFabric, ALinkThatFailsDuringTheRunIsNoPass) {
  serve();
  const Ended ended = certify_hosts("worker[1-2]", build_path("muster") + " fabric --timeout 1m --server " +
                                                       server->address() + " port down 0 0 >&2");
  EXPECT_THAT(ended.named("findings"), ElementsAre("worker1 gpu0 DeviceFault")) << ended.errors;
  EXPECT_THAT(muster({"report", "-o", "json"}).named("findings"), ElementsAre("worker1 gpu0 DeviceFault"));
}

TEST_F(CertifiedFabric, TheLabelOfADegradedNodeFailsItUnlessTheControllerKnowsBetter) {
  const std::string nodes = folder.write("nodes.yaml", R"(
      kind: Node
      metadata: {name: worker1, labels: {muster.dev/fabric: degraded, nvidia.com/gpu.count: "4"}}
      status: {conditions: [{type: Ready, status: "True"}]})");
  Strings arguments = {"--backend", "sim", "--inventory", nodes};
  EXPECT_THAT(certify(arguments).named("findings"), ElementsAre("worker1 DeviceFault"));
  serve();
  arguments.insert(arguments.end(), {"--fabric", server->address(), "--fabric-timeout", "1m"});
  const Ended repaired = certify(arguments);
  EXPECT_EQ(repaired.status, 0) << repaired.output << repaired.errors;
}

TEST_F(CertifiedFabric, AControllerThatCannotHelpIsNoPass) {
  serve();
  const Ended strangers = certify_hosts("x[1-2]");
  EXPECT_EQ(strangers.status, 3);
  EXPECT_THAT(strangers.errors, HasSubstr("knows none of the nodes"));
  server->kill(SIGTERM);
  EXPECT_EQ(certify_hosts("worker[1-2]").status, 3);
}

}  // namespace
}  // namespace muster::test
