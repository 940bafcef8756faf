#include "run/engine/harness.h"

namespace muster::test {
namespace {

constexpr const char* kFour = "n[1-4] gpus=8";

// NVCRE #52: one misspelt key turned off all the others.
TEST(Manifest, AMisspeltThresholdKeyIsRefusedWithItsLineAndTheValidOnes) {
  const std::string message = refusal_of(R"(apiVersion: nvcre.nvidia.com/v1alpha1
kind: Certification
spec:
  thresholds:
    busBandwidthGBps: value >= 900
    avgTFLOPSPerGPU: value >= 500
    goodputRatio: value >= 0.9
  categories: [{domain: communication, variant: nccl-all-reduce}]
)");
  EXPECT_THAT(message, testing::StartsWith("cert.yaml:6: spec.thresholds: unknown key 'avgTFLOPSPerGPU'; did "
                                           "you mean 'avgTFLOPsPerGPU'? Valid: busBandwidthGBps, "));
}

TEST(Manifest, EveryFaultIsNamedAtOnce) {
  const std::string message =
      refusal_of("spec:\n  nodesPerJobs: 2\n  testScale: intra_rack\n  categories: []\n");
  EXPECT_THAT(message,
              HasSubstr("cert.yaml:2: spec: unknown field 'nodesPerJobs'; did you mean 'nodesPerJob'?"));
  EXPECT_THAT(
      message,
      HasSubstr("cert.yaml:3: spec.testScale: unknown value 'intra_rack'; did you mean 'intra-rack'?"));
  EXPECT_THAT(message, HasSubstr("cert.yaml:4: spec.categories: its length must be at least 1"));
}

TEST(Manifest, BadValuesAreRefusedWithTheirCause) {
  const std::map<std::string, std::string> cases = {
      {"nodesPerJob: 0", "must be at least 1"},
      {"nodesPerJob: '4'", "expected a whole number without quotes"},
      {"timeoutPerJob: 10", "is not a duration"},
      {"deadline: 0s", "longer than zero"},
      {"maxBytes: lots", "is not a size"},
      {"minBytes: 2G, maxBytes: 1G", "minBytes is above maxBytes"},
      {"thresholds: {busBandwidthGBps: 900}", "not true or false"},
      {"thresholds: {busBandwidthGBps: 'valu >= 900'}", "did you mean 'value'?"},
      {"thresholds: {busBandwidthGBps: 'value >='}", "busBandwidthGBps: "},
      {"thresholds: {busBandwidthGBps: \"value >= '900'\"}", "busBandwidthGBps: "},
      {"thresholds: {goodputRatio: 'value > 0.9'}",
       "communication/nccl-all-reduce measures only busBandwidthGBps, algBandwidthGBps"},
      {"env: [{name: 'A B'}]", "is not a variable's name"},
      {"target: {matchExpressions: [{key: a, operator: In}]}", "In needs at least one of 'values'"},
      {"target: {nodeselector: {}}", "did you mean 'nodeSelector'?"},
  };
  for (const auto& [options, cause] : cases) {
    EXPECT_THAT(refusal_of(all_reduce(options)), testing::AllOf(HasSubstr("cert.yaml:1"), HasSubstr(cause)))
        << options;
  }
}

TEST(Manifest, AMisspeltCategoryOrKindGetsTheNearestName) {
  EXPECT_THAT(
      refusal_of("spec:\n  categories:\n    - domain: communication\n      variant: nccl-allreduce\n"),
      HasSubstr("cert.yaml:4: unknown category 'communication/nccl-allreduce'; did you mean "
                "'communication/nccl-all-reduce'?"));
  EXPECT_THAT(refusal_of("kind: Certifcation\nspec: {}"), HasSubstr("did you mean 'Certification'?"));
}

TEST(Manifest, AllThreeApiGroupsAreRead) {
  for (const std::string group : {"muster.dev", "nvcre.nvidia.com", "cre.nvidia.com"}) {
    EXPECT_EQ(certify("apiVersion: " + group + "/v1alpha1\nkind: Certification\nspec: " + all_reduce(), kFour)
                  .outcome(),
              "passed");
  }
}

TEST(Manifest, ACategorysOptionReplacesTheGlobalOneButVariablesMerge) {
  const Result result = certify(R"(spec:
  maxBytes: 1G
  nodesPerJob: 2
  env: [{name: A, value: global}, {name: B, value: '${x} $(y)'}]
  categories:
    - domain: communication
      variant: nccl-all-reduce
      options: {maxBytes: 4M, env: [{name: A, value: own}, {name: NCCL_DEBUG, value: WARN}]}
    - {domain: communication, variant: nccl-alltoall, options: {nodesPerJob: 4}}
)",
                                kFour);
  EXPECT_THAT(result.groups, ElementsAre("n[1-2]", "n[3-4]", "n[1-4]"));
  const Command& first = *result.launches[0].command;
  EXPECT_EQ(join(first.words, " "), "all_reduce_perf_mpi -b 8 -e 4M -f 2 -n 100 -N 10");
  EXPECT_EQ(first.env.at("A"), "own");
  EXPECT_EQ(first.env.at("B"), "${x} $(y)");
  EXPECT_EQ(first.env.at("NCCL_DEBUG"), "WARN");
  EXPECT_THAT(result.launches[2].command->words, Contains("1G"));
  EXPECT_EQ(result.launches[2].command->env.at("A"), "global");
}

TEST(Manifest, AnOptionThatCannotApplyGetsAWarning) {
  const std::map<std::string, std::string> cases = {
      {"maxSteps: 5", "maxSteps has no effect: communication/nccl-all-reduce does not use it"},
      {"imagePullSecrets: [{name: a}]", "imagePullSecrets has no effect: this backend runs no containers"},
      {"testScale: intra-node, nodesPerJob: 2", "nodesPerJob has no effect"},
      {"topologyKey: rack", "topologyKey has no effect"},
      {"nodesPerJob: 9", "nodesPerJob is 9, but the nodes and the workload allow only groups of 4"},
      {"thresholds: {busBandwidthGBps: 'true'}", "does not read 'value'"},
  };
  for (const auto& [options, warning] : cases)
    EXPECT_THAT(certify(all_reduce(options), kFour).warnings(), Contains(HasSubstr(warning)));
  EXPECT_THAT(certify(all_reduce("maxBytes: 1G, nodesPerJob: 2"), kFour).warnings(), IsEmpty());
}

TEST(Manifest, OtherKindsInTheFileAreNamedAndSeveralRunsNeedAChoice) {
  const std::string certification = "kind: Certification\nmetadata: {name: a}\nspec: " + all_reduce() + "\n";
  EXPECT_THAT(certify("apiVersion: v1\nkind: Namespace\n---\n" + certification, kFour).warnings(),
              ElementsAre(HasSubstr("cert.yaml:1: the Namespace is not applied")));
  EXPECT_THAT(refusal_of(certification + "---\n" + certification), HasSubstr("choose one with --name"));
}

}  // namespace
}  // namespace muster::test
