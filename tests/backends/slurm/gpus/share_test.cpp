#include <filesystem>

#include "base/files.h"
#include "base/shell_words.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

/// The GPUs are doubles, and which of them a step gets is Slurm's doing.
class GpusOfAJob : public InSlurmLab {
 protected:
  Ended in_job(const std::string& flags, Strings arguments, const std::string& input = "") {
    const Strings plain = program;
    run_behind(shell_split("salloc --quiet --nodelist=n[1-2] --nodes=2 " + flags));
    arguments.insert(arguments.end(), {"--backend", "slurm", "-o", "json"});
    Ended ended = muster(arguments, input);
    program = plain;
    return ended;
  }
  void use_doubles(const std::string& gpus) {
    std::filesystem::create_directories(folder.path("doubles"));
    for (const auto& file : std::filesystem::directory_iterator(build_path("tests/node/probe/doubles"))) {
      if (contains(file.path().string(), ".so."))
        std::filesystem::copy(file, folder.path("doubles"), std::filesystem::copy_options::skip_existing);
    }
    env["LD_LIBRARY_PATH"] = folder.path("doubles");
    env["DOUBLE_GPUS"] = gpus;
  }
};

TEST_F(GpusOfAJob, EveryStepGetsAllThatTheJobHoldsHoweverItAsked) {
  const std::string workload =
      "kind: WorkloadRun\nspec: {numNodes: 1, framework: {exec: {command: [sh, -c, 'echo $MUSTER_NODE: "
      "$CUDA_VISIBLE_DEVICES']}}}";
  for (const auto& [flags, seen] :
       {std::pair("--ntasks-per-node=4 --gpus-per-task=1", "n1: 0,1,2,3\nn2: 0,1,2,3\n"),
        {"--gpus=8", "n1: 0,1,2,3\nn2: 0,1,2,3\n"},
        {"--gres=gpu:2", "n1: 0,1\nn2: 0,1\n"}}) {
    const Ended ended = in_job(flags, {"certify", "-"}, workload);
    EXPECT_EQ(logs_of(ended), seen) << flags << ended.output << ended.errors;
  }
}

TEST_F(GpusOfAJob, AShareOfTheGpusPassesAndIsWarnedOfAndALostOneStillFails) {
  use_doubles("4");
  const Strings test = {"certify", "--category", "compute/gemm"};
  for (const std::string flags : {"--ntasks-per-node=4 --gpus-per-task=1", "--gres=gpu:3", "--gpus=6"}) {
    const Ended ended = in_job(flags, test);
    EXPECT_EQ(ended.status, 0) << flags << ended.output << ended.errors;
    EXPECT_EQ(contains(ended.output, "only some GPUs"), !flags.starts_with("--ntasks")) << flags;
  }
  env["DOUBLE_FAULTS"] = "missing:3:n2";
  EXPECT_THAT(in_job("--gpus=8", test).named("findings"), ElementsAre("n2 GpuMissing"));
}

TEST_F(GpusOfAJob, DoctorNamesANodeWhoseGresPromisesMoreThanItHas) {
  use_doubles("4");
  env["DOUBLE_FAULTS"] = "missing:3:n2";
  const Ended ended = muster({"doctor", "--backend", "slurm", "--only", "n[1-2]"});
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.output,
              testing::ContainsRegex("problem +gres +n2: Slurm gives a job 4 GPUs, and it finds 3"));
  EXPECT_THAT(ended.output, testing::ContainsRegex("ok +gres +n1:"));
}

}  // namespace
}  // namespace muster::test
