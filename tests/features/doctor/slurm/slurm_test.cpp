#include "support/slurm_lab.h"

namespace muster::test {
namespace {

using DoctorInSlurm = InSlurmLab;

TEST_F(DoctorInSlurm, SeesTheLimitThatAJobInheritsAndSlurmsMpiPlugins) {
  ctl({"scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=repair"});
  run_behind({"prlimit", "--memlock=32768"});
  const Ended ended = muster({"doctor", "--backend", "slurm", "--only", "n[1-3]", "-o", "json"});
  EXPECT_EQ(ended.status, 1) << "the GRES are null devices\n" << ended.output << ended.errors;
  const Doc report = ended.json();
  EXPECT_EQ(report["facts"]["n1"]["memlock"].text(), "32768");
  EXPECT_EQ(report["facts"].members().size(), 2);
  EXPECT_EQ(report["untested"].items().at(0)["name"].text(), "n3");
  const Doc& mpi = report["checks"].items().at(0);
  EXPECT_EQ(mpi["status"].text(), "ok");
  EXPECT_THAT(mpi["message"].text(), HasSubstr("pmix"));
  ctl({"scontrol", "update", "NodeName=n3", "State=RESUME"});
}

}  // namespace
}  // namespace muster::test
