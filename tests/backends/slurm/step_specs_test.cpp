#include "backends/slurm/step_specs.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

WorkloadStep step_of(Command command, const SlurmSettings& settings = {}) {
  return workload_step(
      settings, {},
      {.job = "job", .nodes = {"n2", "n1"}, .command = std::make_shared<Command>(std::move(command))}, "pmix",
      "n2");
}

TEST(StepSpecs, MpirunsArgumentsBecomeVariablesOrAreWarnedOf) {
  const Command command{
      .launch = LaunchKind::kMpi,
      .words = {"bench"},
      .ranks_per_node = 2,
      .mpi_args = {"--mca", "pml", "ob1", "-x", "A=b=c", "--bind-to", "none", "--map-by", "node"}};
  const WorkloadStep step = step_of(command);
  EXPECT_THAT(step.spec.tasks, ElementsAre("n2", "n2", "n1", "n1"));
  EXPECT_THAT(step.spec.flags, Contains("--mpi=pmix"));
  EXPECT_EQ(step.env.at("OMPI_MCA_pml"), "ob1");
  EXPECT_EQ(step.env.at("A"), "b=c");
  EXPECT_THAT(step_doubts(command), ElementsAre(HasSubstr("left out: --map-by node;")));
}

TEST(StepSpecs, ValuesStayTextAndDoNotActOnSrun) {
  const slurm::StepSpec spec =
      step_of({.words = {"printenv", "SLURM_MPI_TYPE", "odd.name", "MUSTER_NODE_RANK"},
               .env = {{"SLURM_MPI_TYPE", "$(a) 'b\""}, {"odd.name", "c d"}}})
          .spec;
  EXPECT_FALSE(spec.env.contains("SLURM_MPI_TYPE"));
  ProcessSpec task{.words = {"sh", "-c", spec.script, "muster"}, .env = spec.env};
  task.words.insert(task.words.end(), spec.arguments.begin(), spec.arguments.end());
  task.env["SLURM_PROCID"] = "1";
  EXPECT_EQ(run_process(task, std::chrono::minutes(1)).output, "$(a) 'b\"\nc d\n1\n");
}

TEST(StepSpecs, ImagesGoToPyxisOnlyWhenAskedFor) {
  const Command command{
      .words = {"true"}, .image = "example.com:5000/team/torch:1", .mounts = {{"/data", "/fs/a"}}};
  EXPECT_THAT(step_of(command).spec.flags, ElementsAre("--job-name=job", "--mpi=none"));
  EXPECT_THAT(step_of(command, {.container_mounts = "/x:/y", .pyxis = true}).spec.flags,
              testing::IsSupersetOf({"--container-image=example.com:5000#team/torch:1",
                                     "--container-mounts=/fs/a:/fs/a,/fs/a:/data,/x:/y"}));
  EXPECT_THAT(step_of(command, {.container_image = "./a.sqsh"}).spec.flags,
              Contains("--container-image=./a.sqsh"));
  for (const char* image : {"ubuntu:22.04", "team/torch", "/fs/a.sqsh", "./a.sqsh", "example.com#a/b"})
    EXPECT_EQ(pyxis_image(image), image);
}

}  // namespace
}  // namespace muster
