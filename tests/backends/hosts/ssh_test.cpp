#include <csignal>
#include <filesystem>

#include "backends/hosts/sshd.h"
#include "support/muster.h"

namespace muster::test {
namespace {

class OverSsh : public MusterTest {
 protected:
  OverSsh() { std::filesystem::create_directory(remote); }

  Strings on_hosts(const std::string& hosts, Strings more) const {
    more.insert(more.end(),
                {"--backend", "ssh", "--hosts", hosts, "--ssh", sshd.client(), "--remote-dir", remote});
    return more;
  }

  /// Open MPI reaches each "host" through the same sshd, and keeps to loopback.
  void route_mpi_over_ssh() {
    env["OMPI_MCA_plm_rsh_agent"] = sshd.client();
    env["OMPI_MCA_oob_tcp_if_include"] = env["OMPI_MCA_btl_tcp_if_include"] = "lo";
    env["OMPI_MCA_btl"] = "tcp,self";
    env["OMPI_MCA_pml"] = "ob1";
  }

  // The name shows that a path is quoted on its way through the remote shell.
  std::string remote = folder.path("it's $HOME");
  Sshd sshd{{{"MUSTER_TEST", folder.path()}, {"GLOO_SOCKET_IFNAME", "lo"}}};
};

TEST_F(OverSsh, CopiesTheProbeCertifiesAndCleansUp) {
  const Ended ended = certify(on_hosts("h[1-3]", {"--category", "communication/cpu-all-reduce", "--category",
                                                  "communication/cpu-alltoall", "--max-bytes", "1M"}));
  EXPECT_EQ(ended.status, 0) << ended.output;
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 3);
  EXPECT_TRUE(std::filesystem::is_empty(remote));
}

TEST_F(OverSsh, ARetestReachesTheHostAsTheConvictingRunDid) {
  env["SLURM_CONF"] = folder.path("none");
  env["MUSTER_PROBE_DRILL"] = "corrupt:h2";
  const Strings alone = {"--category", "communication/cpu-all-reduce", "--max-bytes", "1K", "--test-scale",
                         "intra-node"};
  ASSERT_THAT(certify(on_hosts("h[1-3]", alone)).named("findings"), ElementsAre("h2 WrongData"));
  EXPECT_THAT(muster({"retest", "h2", "-o", "json"}).named("findings"), ElementsAre("h2 WrongData"));
  env.erase("MUSTER_PROBE_DRILL");
  const Ended repaired = muster({"retest", "h2", "-o", "json"});
  EXPECT_EQ(repaired.status, 0) << repaired.errors;
  EXPECT_EQ(repaired.json()["nodes"]["targeted"].integer(), 1);
  EXPECT_TRUE(std::filesystem::is_empty(remote));
}

TEST_F(OverSsh, AHostThatCannotBeReachedIsNamedAlsoUnderAGpuTarget) {
  const Ended ended =
      certify(on_hosts("h1,h2,down", {"--category", "communication/cpu-all-reduce", "--max-bytes", "1K"}));
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(ended.named("untested"), ElementsAre("down NotReady"));
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 2);
  const std::string manifest = folder.write("gpus.yaml",
                                            "spec: {target: {nodeSelector: {nvidia.com/gpu.present: "
                                            "'true'}}, categories: [{domain: compute, variant: gemm}]}");
  EXPECT_THAT(certify(on_hosts("down", {manifest})).named("untested"), ElementsAre("down NotReady"));
}

TEST_F(OverSsh, UnderANodeCapAnotherHostTakesTheUnreachableOnesPlace) {
  const Ended ended = certify(on_hosts("down,h[1-3]", {"--category", "communication/cpu-all-reduce",
                                                       "--max-bytes", "1K", "--max-nodes", "2"}));
  EXPECT_THAT(ended.named("untested"), ElementsAre("down NotReady", "h3 NodeCap"));
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 2);
}

TEST_F(OverSsh, WhenMusterIsKilledTheHostsEndTheirTestsAndRemoveTheProbe) {
  env["MUSTER_PROBE_DRILL"] = "hang";
  const pid_t pid = start(on_hosts("h[1-2]", {"certify", "--category", "communication/cpu-all-reduce"}));
  await(remote + "/muster.", "MUSTER_NODE=h2");
  kill(pid, SIGKILL);
  EXPECT_TRUE(eventually([&] { return processes().empty() && std::filesystem::is_empty(remote); }));
}

TEST_F(OverSsh, AnotherWorkloadGetsItsWordsUnchangedAndIsEndedOnTimeout) {
  const std::string manifest = folder.write("run.yaml", R"(kind: WorkloadRun
spec:
  numNodes: 1
  orchestration: {timeoutPerJob: 5s}
  framework: {exec: {command: [sh, -c, 'echo "$MUSTER_NODE got $0"; [ $MUSTER_NODE = h1 ] || sleep 500', 'a; $(b) "c']}}
)");
  const Ended ended = certify(on_hosts("h[1-2]", {manifest}));
  EXPECT_THAT(ended.named("findings"), ElementsAre("h2 JobTimedOut"));
  EXPECT_EQ(logs_of(ended), "h1 got a; $(b) \"c\nh2 got a; $(b) \"c\n");
  EXPECT_THAT(processes("sleep 500"), IsEmpty());
}

TEST_F(OverSsh, AnMpiWorkloadSpansTheHosts) {
  const std::string manifest =
      folder.write("run.yaml",
                   "kind: WorkloadRun\nspec:\n  numNodes: 2\n  config: {inline: {note: hello}}\n  framework: "
                   "{mpi: {binary: " +
                       build_path("tests/backends/hosts/mpi/mpi_sum") +
                       ", args: [/config/note], mpiArgs: [--mca, plm_rsh_agent, '" + sshd.client() +
                       "', --mca, oob_tcp_if_include, lo, --mca, btl_tcp_if_include, lo, --mca, btl, "
                       "'tcp,self', --mca, pml, ob1]}}");
  const Ended ended = certify(on_hosts("127.0.0.[2-3]", {manifest, "--env", "MARK=x"}));
  EXPECT_EQ(ended.status, 0) << ended.output;
  EXPECT_THAT(logs_of(ended), HasSubstr("rank 1 sum 1 mark x file hello"));
}

TEST_F(OverSsh, TheMpirunExampleRunsTheProbeAcrossHosts) {
  route_mpi_over_ssh();
  const Strings flags = {"--backend",   "command",
                         "--launcher",  source_path("examples/mpirun-launcher"),
                         "--hosts",     "127.0.0.[2-3]",
                         "--category",  "communication/cpu-all-reduce",
                         "--max-bytes", "64K"};
  const Ended healthy = certify(flags);
  EXPECT_EQ(healthy.status, 0) << healthy.output;
  EXPECT_THAT(logs_of(healthy), HasSubstr("# muster done node=1 check=passed"));
  Strings drilled = flags;
  drilled.insert(drilled.end(), {"--env", "MUSTER_PROBE_DRILL=corrupt:1"});
  const Ended corrupt = certify(drilled);
  EXPECT_THAT(corrupt.named("findings"), ElementsAre("127.0.0.2 WrongData", "127.0.0.3 WrongData"))
      << corrupt.output << logs_of(corrupt);
}

}  // namespace
}  // namespace muster::test
