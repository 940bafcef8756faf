#include "base/files.h"
#include "explained.h"
#include "support/paths.h"

namespace muster::test {
namespace {

using testing::HasSubstr;

std::string timeout_of(int rank) {
  return fmt::format(
      "[rank{}]:[E101 ProcessGroupNCCL.cpp:6] [Rank 0] Watchdog caught collective operation timeout: "
      "WorkNCCL()\n",
      rank);
}

std::string unanswered(const std::string& host, const std::string& peer) {
  return fmt::format(
      "{}:7:9 [1] a.cc:1 NCCL WARN NET/IB: Got completion from peer {}<4> with status=12 hca mlx5_1\n", host,
      peer);
}

/// Four ranks on a host each, of which rank 2 is silent.
std::string hang() {
  std::string log;
  for (int rank = 0; rank < 4; ++rank) {
    log += fmt::format(
        "n{0}:5{0}:5{0} [0] NCCL INFO comm 0x1 rank {0} nranks 4 cudaDev 0 nvmlDev 6 busId 1 - Init "
        "COMPLETE\n",
        rank);
  }
  return log + timeout_of(0) + timeout_of(1) + timeout_of(3);
}

const std::string kLostGpu =
    "[9.000001] NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.\n";

TEST(JobLogs, ASilentRankIsNamedOnlyIfNearlyAllOthersWaited) {
  EXPECT_EQ(answer_to_log(hang()), "unknown: rank 2 on n2");
  EXPECT_EQ(explain_files({{"job.log", hang()}}).suspects.at(0).gpu, 6);
  EXPECT_EQ(answer_to_log(timeout_of(1) + timeout_of(7)), "unknown");
}

TEST(JobLogs, AHangThatTheTimeLimitEndedIsStillAHang) {
  const std::string limit =
      "slurmstepd: error: *** JOB 7 ON n0 CANCELLED AT 2026-03-01T08:00:00 DUE TO TIME LIMIT ***\n";
  EXPECT_EQ(answer_to_log(hang() + limit + "srun: error: n1: task 1: Killed\n"), "unknown: rank 2 on n2");
  EXPECT_EQ(answer_to_log(limit), "setup");
}

TEST(JobLogs, AHostsFaultIsTheCauseOnlyWhereTheJobStopped) {
  EXPECT_EQ(answer_to({{"job.log", hang()}, {"dmesg-n2.txt", kLostGpu}}),
            "hardware: n2 0000:3b:00, rank 2 on n2");
  const explain::Explanation elsewhere = explain_files({{"job.log", hang()}, {"dmesg-n1.txt", kLostGpu}});
  EXPECT_EQ(answer_of(elsewhere), "unknown: rank 2 on n2");
  EXPECT_THAT(elsewhere.notes.at(0), HasSubstr("does not explain this job: dmesg-n1.txt"));
  const std::string bug = "[9.000001] NVRM: Xid (PCI:0000:3b:00): 13, pid=1, Graphics Exception\n";
  EXPECT_EQ(answer_to({{"job.log", hang()}, {"dmesg-n2.txt", bug}}), "unknown: rank 2 on n2");
}

TEST(JobLogs, AHostsFaultFromAnotherTimeConvictsNothing) {
  const std::string log =
      "[rank1]:[E301 05:53:03.028 ProcessGroupNCCL.cpp:6] Timeout at NCCL work: 5\n" + hang();
  const auto with_xids_at = [&](const Strings& stamps) {
    std::string kernel;
    for (const std::string& stamp : stamps) kernel += stamp + kLostGpu.substr(kLostGpu.find(" NVRM"));
    return explain_files({{"job.log", log}, {"n2.log", kernel}});
  };
  const std::string convicted = "hardware: n2 0000:3b:00, rank 2 on n2";
  EXPECT_EQ(answer_of(with_xids_at({"[Sun Mar  1 05:43:01 2026]"})), convicted);
  // The host's zone may differ from the job's.
  EXPECT_EQ(answer_of(with_xids_at({"Feb 28 21:43:01 n2 kernel:"})), convicted);
  EXPECT_EQ(answer_of(with_xids_at({"[Mon Feb  2 05:43:01 2026]", "[Mon Mar  9 05:43:01 2026]"})), convicted);
  for (const char* stamp :
       {"[Tue Feb 24 05:43:01 2026]", "Mar  3 05:43:01 n2 kernel:", "2026-01-01T05:43:01+00:00 n2 kernel:"}) {
    const explain::Explanation old = with_xids_at({stamp});
    EXPECT_EQ(answer_of(old), "unknown: rank 2 on n2") << stamp;
    EXPECT_THAT(old.notes, testing::Contains(HasSubstr("from another time")));
  }
}

TEST(JobLogs, AGroupMapGivesHostsUnlessTheJobContradictsIt) {
  const std::string log = timeout_of(0) + timeout_of(1) + timeout_of(3);
  const std::string map = R"({"version": 1, "gang": "team/llama", "attempt": "5c1f", "members": [
    {"name": "llama-0", "node": "n1", "ranks": "0-1"}, {"name": "llama-1", "node": "n7", "ranks": "2-3"}]})";
  EXPECT_EQ(answer_to({{"job.log", log}, {"groups.json", map}}), "unknown: rank 2 on n7");
  EXPECT_EQ(answer_to({{"job.log", log},
                       {"map.yaml", "apiVersion: muster.dev/v1alpha1\nkind: GroupMap\nspec: " + map}}),
            "unknown: rank 2 on n7");
  const std::string elsewhere = "srun: error: n5: task 0: Aborted\n";
  EXPECT_EQ(answer_to({{"job.log", log + elsewhere}, {"groups.json", map}}), "unknown: rank 2");
}

TEST(JobLogs, UnansweredPeersPointAtTheHostThatTheyShare) {
  const std::string address =
      "n3:7:7 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [RO]; OOB eth0:10.0.0.3<0>\n";
  EXPECT_EQ(answer_to_log(address + unanswered("n1", "10.0.0.3") + unanswered("n2", "10.0.0.3")),
            "unknown: n3");
  EXPECT_EQ(answer_to_log(unanswered("n1", "n2") + unanswered("n2", "n1")), "unknown: n1, n2");
  EXPECT_EQ(answer_to_log(unanswered("n1", "n2") + unanswered("n3", "n4")), "unknown");
  EXPECT_EQ(answer_to_log(unanswered("n1", "n2") + "[rank9]: KeyError: 'labels'\n"), "program: rank 9");
  EXPECT_EQ(answer_to_log(unanswered("n1", "n2") +
                          "n2:1:2 [0] a.cc:9 NCCL WARN NET/IB : mlx5_4:1 Got async event : port error\n"),
            "hardware: n2 mlx5_4");
}

TEST(JobLogs, OfHostsThatClosedConnectionsOnlyTheSilentOneIsNamed) {
  const auto closed = [](const char* host, const char* peer) {
    return fmt::format(
        "{}:7:9 [1] socket.cc:1 NCCL WARN socketProgress: Connection closed by remote peer {}<4>\n", host,
        peer);
  };
  EXPECT_EQ(answer_to_log(closed("n1", "n2") + closed("n2", "n3")), "unknown: n3");
  EXPECT_EQ(answer_to_log(closed("n1", "n2") + closed("n4", "n3")), "unknown");
}

TEST(JobLogs, LaunchersNameTheRankThatEnded) {
  EXPECT_EQ(answer_to_log("srun: error: n2: task 5: Segmentation fault (core dumped)\nsrun: error: n1: tasks "
                          "0-3: Terminated\n"),
            "program: rank 5 on n2");
  EXPECT_EQ(answer_to_log(
                "mpirun noticed that process rank 3 with PID 0 on node n4 exited on signal 9 (Killed).\n"),
            "unknown: rank 3 on n4");
  // The task is a torchrun, and no rank.
  EXPECT_EQ(answer_to_log("1: [rank12]: ValueError: bad\nsrun: error: n2: task 1: Exited with exit code 1\n"),
            "program: rank 12 on n2");
}

TEST(JobLogs, AnErrorCountsUnlessItFollowsAWaitOrIsIgnoredOrAllHaveIt) {
  const std::string own =
      "Traceback (most recent call last):\n  File \"/a/b.py\", line 3, in f\n    g()\nshards.BadShardError: "
      "7\n";
  EXPECT_EQ(answer_to({{"rank_2.log", own}, {"rank_0.log", timeout_of(0)}}), "program: rank 2");
  EXPECT_EQ(answer_to_log(hang() + "[rank3]: ValueError: closed file\n"), "unknown: rank 2 on n2");
  EXPECT_EQ(answer_to_log(hang() + "Exception ignored in: <f>\n" + own), "unknown: rank 2 on n2");
  EXPECT_EQ(answer_to_log(hang() + own), "program: rank 2 on n2");
  EXPECT_EQ(answer_to_log("[rank0]: KeyError: 'a'\n[rank1]: KeyError: 'a'\n"), "program");
}

TEST(JobLogs, AHandledErrorAccusesNobodyAndALookAtTheGpusHidesNothing) {
  const std::string handled = "[rank1]: torch.OutOfMemoryError: CUDA out of memory.\n";
  EXPECT_EQ(answer_to_log(handled + hang()), "unknown: rank 2 on n2");
  EXPECT_EQ(answer_to_log(handled + read_file(source_path("tests/logs/h100/megatron.log"))), "none");
  EXPECT_EQ(answer_to_log(read_file(source_path("tests/logs/h100/nvidia-smi.txt")) +
                          "srun: error: n2: task 5: Killed\n"),
            "unknown: rank 5 on n2");
}

TEST(JobLogs, ABenchmarkWhoseBandwidthCollapsedHasStillEndedWell) {
  EXPECT_EQ(answer_to_log(
                "# nThread 1 nGpus 1 minBytes 8 maxBytes 67108864 step: 2(factor)\n"
                "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n"
                "  1048576  262144  float  sum  -1  34.9  30.0  30.0  0  34.9  30.0  30.0  0\n"
                "  67108864  16777216  float  sum  -1  13421  5.0  5.0  0  13421  5.0  5.0  0\n"
                "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 17.5\n"),
            "none");
}

TEST(JobLogs, SourcesAndOtherFilesArePassedOverAndTwoJobsAreRefused) {
  const explain::Explanation explanation =
      explain_files({{"job.log", hang()},
                     {"train.py", "RETRY = 'uncorrectable ECC error'\n"},
                     {"notes", "buy milk\n"},
                     {"weights", std::string("PK\3\4\0\0uncorrectable ECC error", 29)}});
  EXPECT_EQ(answer_of(explanation), "unknown: rank 2 on n2");
  EXPECT_EQ(explanation.read.at("passedOver"), 3);
  EXPECT_THAT(
      ([] {
        explain_files({{"slurm-1.out", hang()}, {"slurm-2.out", hang()}});
      }),
      testing::ThrowsMessage<InvalidInput>(HasSubstr("slurm-1.out is of job 1, and slurm-2.out of job 2")));
}

TEST(Ras, OnlyCountsThatStandStillShowAHang) {
  const auto reply = [](int ahead, int behind) {
    Strings ranks;
    for (int rank = 0; rank < 3; ++rank) {
      ranks.push_back(fmt::format(
          R"({{"rank": {0}, "host": "10.0.0.{0}", "pid": 7, "nvml_dev": 0, "collective_counts": {{"AllReduce": {1}}}}})",
          rank, rank == 1 ? behind : ahead));
    }
    return R"({"communicators": [{"size": 3, "ranks": [)" + join(ranks, ", ") + "]}]}\n";
  };
  EXPECT_EQ(answer_to_log(reply(9, 8)), "unknown");
  EXPECT_EQ(answer_to_log(reply(9, 8) + reply(9, 8)), "unknown: rank 1 on 10.0.0.1");
  EXPECT_EQ(answer_to_log(reply(9, 8) + reply(20, 19)), "none");
}

}  // namespace
}  // namespace muster::test
