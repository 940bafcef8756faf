#include "operator/runs/object_journal.h"
#include "planned.h"

namespace muster::test {
namespace {

TEST(ObjectJournal, WithoutTheKeyItsVerdictMustBeTheOperators) {
  muster::Run run = planned("image: x, numNodes: 1, framework: {exec: {command: [x]}}", gpu_nodes(1));
  const auto against = [&](const std::string& result) {
    try {
      runs::check_against_status(run, Doc::object({{"result", result}, {"summary", "why"}}));
      return std::string("accepted");
    } catch (const InvalidInput& error) {
      return std::string(error.what());
    }
  };
  run.workflows[0].conclusion =
      make_planner(run.workflows[0].spec, run.cluster)->conclude({run.workflows[0].jobs, {}});
  EXPECT_EQ(against("passed"), "accepted");
  EXPECT_THAT(against("failed"), HasSubstr("it says passed, and the operator failed (why)"));
  EXPECT_THAT(against("could-not-test"), HasSubstr("damaged or forged"));
  run.workflows[0].conclusion->findings.push_back({.name = "n1"});
  EXPECT_EQ(against("failed") + " " + against("could-not-test"), "accepted accepted");
  EXPECT_THAT(against("passed"), HasSubstr("it says failed, and the operator passed"));
}

}  // namespace
}  // namespace muster::test
