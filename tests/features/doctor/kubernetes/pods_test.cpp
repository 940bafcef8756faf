#include "support/kube/lab.h"

namespace muster::test {
namespace {

using DoctorInKubernetes = KubeLabTest;

TEST_F(DoctorInKubernetes, LooksFromInsideAPodOfTheUsersImageAndLeavesNothing) {
  const Ended ended = muster({"doctor", "--backend", "kubernetes", "--probe-image", image("muster"),
                              "--image", image("plain"), "--only", "n[1-2]", "-o", "json"});
  ASSERT_EQ(ended.status, 0) << ended.output << ended.errors;
  const Doc facts = ended.json()["facts"];
  ASSERT_EQ(facts.members().size(), 2);
  // A container's own /dev/shm has 64 MiB, and a run's pods mount a larger one.
  EXPECT_GT(parse_int(facts["n2"]["shmFree"].text()), 64 << 20);
  EXPECT_THAT(facts["n2"]["verbsProblem"].text(), HasSubstr("libibverbs"));
  EXPECT_THAT(kubectl({"get", "pods,jobs,configmaps", "-o", "name"}), testing::Not(HasSubstr("doctor")));
}

}  // namespace
}  // namespace muster::test
