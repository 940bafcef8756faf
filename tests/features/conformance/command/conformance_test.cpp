#include "base/files.h"
#include "support/muster.h"

namespace muster::test {
namespace {

using ConformanceCommand = MusterTest;

TEST_F(ConformanceCommand, BadUsageIsRefusedBeforeAnyClusterIsAsked) {
  env["KUBECONFIG"] = folder.path("no-such-file");
  write_file(folder.path("file"), "");
  for (auto [words, cause] : std::vector<std::pair<Strings, std::string>>{
           {{}, "needs a verb"},
           {{"gang", "--scheduler", "vulcano"}, "did you mean 'volcano'"},
           {{"gang", "--window", "0s"}, "--window: must be longer than zero"},
           {{"gang", "--window", "soon"}, "--window: "},
           {{"gang", "--repeat", "0"}, "--repeat: expected a whole number"},
           {{"gang", "--image", ""}, "--image"},
           {{"gang", "--node-selector", "gpu"}, "expected KEY=VALUE"},
           {{"gang", "--tolerate", "a=b:NoSchedule"}, "key alone"},
           {{"gang", "--backend", "local"}, "unknown value 'local'"},
           {{"gang", "--backend", "slurm", "--scheduler", "kai"}, "can only be slurm"},
           {{"gang", "--backend", "kubernetes", "--scheduler", "slurm"}, "is for --backend slurm"},
           {{"gang", "--scheduler", "slurm", "--queue", "q"}, "--queue is for --backend kubernetes"},
           {{"gang", "--partition", "gpu"}, "--partition is for --backend slurm"},
           {{"gang", "--evidence", folder.path("file")}, "--evidence: cannot write"}}) {
    words.insert(words.begin(), "conformance");
    const Ended ended = muster(words);
    EXPECT_EQ(ended.status, 2) << join(words, " ") << "\n" << ended.errors;
    EXPECT_THAT(ended.errors, HasSubstr(cause));
  }
}

TEST_F(ConformanceCommand, WithoutSlurmItCouldNotTestAndStillLeavesEvidence) {
  env["PATH"] = folder.path();
  const Ended ended = muster({"conformance", "gang", "--backend", "slurm", "-o", "json"});
  ASSERT_EQ(ended.status, 3) << ended.errors;
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("sinfo is not in PATH"));
  EXPECT_THAT(read_file(ended.json()["evidence"].text() + "/gang-scheduling.md"),
              HasSubstr("| positive | NOT RUN |"));
}

TEST_F(ConformanceCommand, OneSubmissionIsWarnedOf) {
  env["PATH"] = folder.path();
  EXPECT_THAT(muster({"conformance", "gang", "--backend", "slurm", "--repeat", "1"}).output,
              HasSubstr("with --repeat 1, a scheduler that stops"));
}

TEST_F(ConformanceCommand, TheCategoryIsNoPassOnABackendWithoutAScheduler) {
  const Ended ended = certify({"--category", "scheduling/gang", "--nodes", "2"});
  ASSERT_EQ(ended.status, 3) << ended.output << ended.errors;
  EXPECT_THAT(ended.named("findings"), IsEmpty());
  EXPECT_THAT(ended.output, HasSubstr("this backend has no scheduler to check"));
  EXPECT_THAT(muster({"render", "--category", "scheduling/gang"}).output,
              HasSubstr("muster conformance gang --window 30s"));
}

}  // namespace
}  // namespace muster::test
