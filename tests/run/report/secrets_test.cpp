#include "base/files.h"
#include "support/muster.h"

namespace muster::test {
namespace {

/// Each credential has MADEUP in it.
constexpr const char* kWithCredentials = R"(
kind: WorkloadRun
metadata: {name: leaky}
spec:
  image: registry.example/train:1
  numNodes: 1
  env:
    - {name: NCCL_DEBUG, value: WARN}
    - {name: HF_TOKEN, value: MADEUP01}
    - {name: PGPASSWORD, value: MADEUP2}
    - {name: HOOK, value: "https://chat.example/services/MADEUP03"}
    - {name: NCCL_PROFILER_URL, value: "https://u:MADEUP/04@a.example/x?sig=MADEUP05"}
    - {name: odd_name, value: "it's $(MADEUP06) /config/x"}
    - {name: UCX_LICENSE_KEY, value: MADEUP07}
  config: {inline: {netrc: "machine x password MADEUP08\n", key: "MADEUP09abcdef\n"}}
  initContainers: [{name: fetch, image: x, args: [--token, MADEUP10], env: [{name: A, value: MADEUP11}]}]
  framework:
)";

using Credentials = MusterTest;

TEST_F(Credentials, RenderShowsNoneOnAnyBackend) {
  env["NCCL_SITE_TOKEN"] = "MADEUP12";
  const std::string inventory = folder.write("nodes", "n1 gpus=8\n");
  folder.script("sinfo", "echo 'n1|n1|main*|idle|8|gpu:8|(null)|none'");
  folder.script("scontrol", "");
  folder.script("srun", "");
  env["PATH"] = folder.path() + ":/usr/bin:/bin";
  const std::vector<Strings> backends = {
      {"local", "--nodes", "1"},
      {"sim"},
      {"ssh", "--inventory", inventory},
      {"command", "--inventory", inventory, "--launcher", "srun --export=ALL,site=MADEUP13"},
      {"slurm", "--srun-args=--export=ALL,SITE=MADEUP14"},
      {"kubernetes", "--inventory", inventory}};
  for (
      const char* framework :
      {R"(mpi: {binary: x, mpiArgs: [-x, "db=MADEUP15 it's", --api-key, MADEUP16, --mca, a_secret, MADEUP17]})",
       R"(torch: {script: x, args: ["--data=s3://k:MADEUP18@b/x", --password, "MADEUP19 MADEUP20"]})",
       R"(exec: {command: [sh, -c, "export A='MADEUP21 MADEUP22'; env b=MADEUP23 x"]})"}) {
    for (const Strings& backend : backends) {
      for (const char* form : {"text", "json"}) {
        Strings words = {"render", "-", "-o", form, "--backend"};
        words.insert(words.end(), backend.begin(), backend.end());
        const Ended ended = muster(words, std::string(kWithCredentials) + "    " + framework);
        EXPECT_EQ(ended.status, 0) << ended.errors;
        EXPECT_THAT(ended.output + ended.errors, testing::AllOf(testing::Not(HasSubstr("MADEUP")),
                                                                HasSubstr("WARN"), HasSubstr("HF_TOKEN")));
      }
    }
  }
}

TEST_F(Credentials, AJobThatPrintsThemAllLeavesNoneInAReportOrALog) {
  env["SITE_HOOK"] = "https://chat.example/MADEUP12";
  const Ended ended = muster(
      {"run", "-", "--nodes", "1", "-q", "-o", "json"},
      std::string(kWithCredentials) +
          R"(    exec: {command: [sh, -c, 'env | grep -e MADE -e NCCL_DEBUG; cat /config/*; echo $PGPASSWORD $HOOK; exit 1']})");
  const std::string log =
      read_file(ended.json()["workflows"].items().at(0)["jobs"].items().at(0)["log"].text());
  EXPECT_THAT(log,
              testing::AllOf(testing::Not(HasSubstr("MADEUP")), HasSubstr("NCCL_DEBUG=WARN\n"),
                             HasSubstr("SITE_HOOK=[hidden]\n"), testing::EndsWith("\n[hidden] [hidden]\n")));
  for (const char* form : {"text", "json", "html", "markdown", "junit", "csv"})
    EXPECT_THAT(muster({"report", "-o", form}).output, testing::Not(HasSubstr("MADEUP"))) << form;
}

TEST_F(Credentials, RenderHidesNothingThatTheCatalogSets) {
  for (const char* platform : {"onprem", "aws", "gcp", "azure", "oci"}) {
    for (const char* category : {"communication/nccl-all-reduce", "training/nemotron5-8b",
                                 "diagnostics/dcgm-level3", "stress/burn-in"}) {
      const Ended ended = muster({"render", "--containers", "--platform", platform, "--gpu-arch", "h100",
                                  "--category", category, "-o", "json"});
      EXPECT_EQ(ended.status, 0) << ended.errors;
      EXPECT_THAT(ended.output, testing::Not(HasSubstr("[hidden]")));
    }
  }
}

TEST_F(Credentials, AnOptionLosesTheCredentialInItsUrl) {
  const Ended ended = muster({"render", "--backend", "sim", "--category", "training/nemotron5-8b", "--set",
                              "sourceRepo=https://MADEUP01@git.example/m.git"});
  EXPECT_THAT(ended.output, testing::AllOf(HasSubstr("sourceRepo=https://[hidden]@git.example/m.git"),
                                           testing::Not(HasSubstr("MADEUP"))))
      << ended.errors;
}

}  // namespace
}  // namespace muster::test
