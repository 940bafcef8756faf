// Some 8,000 resolutions, which would take most of a minute under the sanitizers.

#include <gtest/gtest.h>

#include "model/catalog/resolving.h"

namespace muster::test {
namespace {

TEST(Entries, EachResolvesOnEveryArchitectureAndPlatformWithAFiniteTimeout) {
  const std::vector<Nodes> platforms = {
      {},
      {.provider = "aws:///i", .resources = {{"vpc.amazonaws.com/efa", 4}}},
      {.provider = "aws:///i"},
      {.provider = "gce://i", .labels = {{"node.kubernetes.io/instance-type", "a3-megagpu-8g"}}},
      {.provider = "azure://i", .resources = {{"nvidia.com/mlnxnics", 8}}},
      {.provider = "ocid1.i"},
      {.provider = "nscale://i"},
      {.provider = "metal3://i"},
      {.provider = "linode://i"},
      {.provider = "kubevirt://i", .labels = {{"node-role.together.ai/worker", ""}}},
      {.labels = {{"nke.nvidia.com/site-name", "a"}}}};
  Certification everything;
  for (const std::string& category : builtin_catalog().categories())
    everything.categories.push_back({.category = category});
  Strings models = builtin_catalog().architectures();
  models.emplace_back("NVIDIA-Z9000");
  for (Nodes nodes : platforms) {
    for (const std::string& model : models) {
      nodes.model = model;
      nodes.gpus = model.starts_with("gb") ? 4 : 8;
      nodes.count = 8;
      for (const bool containers : {kOnHosts, kInContainers}) {
        for (const WorkflowSpec& workflow :
             resolve_workflows(everything, builtin_catalog(), nodes.cluster(), containers)) {
          ASSERT_EQ(nodes_of(workflow).size(), 8)
              << workflow.category << " on " << model << " " << nodes.provider;
          const Cohort& cohort = workflow.cohorts[0];
          ASSERT_TRUE(cohort.options.has("timeoutPerJob")) << workflow.category;
          ASSERT_TRUE(cohort.workload.launch == LaunchKind::kProbe || !cohort.workload.image.empty());
        }
      }
    }
  }
}

}  // namespace
}  // namespace muster::test
