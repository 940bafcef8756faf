#include <filesystem>

#include "base/files.h"
#include "explained.h"
#include "formats/doc/parse.h"
#include "support/paths.h"

namespace muster::test {
namespace {

/// Jobs of real PyTorch and NCCL on an H100, each with a planted fault.
class RealJobs : public testing::Test {
 protected:
  void SetUp() override {
    const std::string unpack =
        "tar -xf '" + source_path("tests/logs/h100/jobs.tar.xz") + "' -C '" + folder.path() + "'";
    ASSERT_EQ(std::system(unpack.c_str()), 0);
  }

  std::string answer_from(const std::string& job, const std::string& prefix) const {
    Strings paths;
    for (const auto& file : std::filesystem::directory_iterator(folder.path("jobs/" + job))) {
      if (file.path().filename().string().starts_with(prefix)) paths.push_back(file.path());
    }
    std::ranges::sort(paths, std::greater());
    return answer_of(explain_paths(paths));
  }

  TempDir folder;
};

TEST_F(RealJobs, EachPlantedFaultIsNamedWithItsRankAndHost) {
  int jobs = 0;
  for (const auto& job : std::filesystem::directory_iterator(folder.path("jobs"))) {
    const Doc truth = parse_json(read_file(job.path() / "truth.json"), "truth.json");
    std::string expected = truth["cause"].text();
    for (const Doc& one : truth["suspects"].items())
      expected += ": rank " + one["rank"].text() + " on " + one["host"].text();
    EXPECT_EQ(answer_of(explain_paths({job.path()})), expected) << job;
    ++jobs;
  }
  EXPECT_EQ(jobs, 11);
}

TEST_F(RealJobs, OneKindOfEvidenceNamesTheRankOrNobody) {
  EXPECT_EQ(answer_from("stall", "job.log"), "unknown: rank 3 on gpu-02");
  EXPECT_EQ(answer_from("stall", "trace"), "unknown: rank 3");
  EXPECT_EQ(answer_from("stall", "ras"), "unknown: rank 3");
  EXPECT_EQ(answer_from("stall", "ras.txt"), "unknown");
  EXPECT_EQ(answer_from("stopped", "job.log"), "unknown: rank 4 on gpu-03");
  EXPECT_EQ(answer_from("stopped", "trace"), "unknown: rank 4");
  EXPECT_EQ(answer_from("skipped-send", "trace"), "program: rank 2");
  EXPECT_EQ(answer_from("skipped-send", "job.log"), "unknown");
  EXPECT_EQ(answer_from("wrong-collective", "ras"), "unknown");
}

TEST_F(RealJobs, ALostOrCutOffDumpOfAVictimAccusesNobodyElse) {
  const std::string stall = folder.path("jobs/stall");
  std::filesystem::remove(stall + "/trace_0");
  std::filesystem::resize_file(stall + "/trace_4", 87);
  EXPECT_EQ(answer_from("stall", "trace"), "unknown: rank 3");
  std::filesystem::remove(folder.path("jobs/skipped-send/trace_1"));
  EXPECT_EQ(answer_from("skipped-send", "trace"), "program: rank 2");
}

TEST_F(RealJobs, TheSuspectHasItsCallSiteAndTheOthersOnlyWaited) {
  const explain::Explanation raised = explain_paths({folder.path("jobs/exception")});
  EXPECT_EQ(raised.suspects.at(0).call_site, "/app/train.py:50 in misbehave");
  EXPECT_EQ(raised.waited, 5);
  EXPECT_EQ(raised.lines.at(0).text, "[rank5]: KeyError: 'input_ids'");
  EXPECT_EQ(explain_paths({folder.path("jobs/wrong-size")}).suspects.at(0).call_site,
            "/app/train.py:87 in train");
}

TEST_F(RealJobs, OfTwoAttemptsInALogTheLastIsExplainedAndTwoJobsDumpsAreRefused) {
  const auto log_of = [&](const std::string& job) {
    return read_file(folder.path("jobs/" + job + "/job.log"));
  };
  EXPECT_EQ(answer_to_log(log_of("exception") + log_of("killed")), "unknown: rank 2 on gpu-02");
  EXPECT_THAT(
      [&] {
        explain_paths({folder.path("jobs/stall"), folder.path("jobs/wrong-size")});
      },
      testing::ThrowsMessage<InvalidInput>(testing::HasSubstr("are different dumps of rank")));
}

TEST_F(RealJobs, NoDamageToADumpDoesMoreThanRefuseIt) {
  const std::string whole = read_file(folder.path("jobs/stall/trace_2"));
  explain::DumpReader reader;
  ASSERT_TRUE(reader.read(whole));
  size_t refused = 0;
  for (size_t at = 1; at < whole.size(); at += 3) {
    EXPECT_THROW(reader.read(whole.substr(0, at)), explain::CutOff);
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] * 7 + at);
    try {
      reader.read(damaged);
    } catch (const InvalidInput&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace muster::test
