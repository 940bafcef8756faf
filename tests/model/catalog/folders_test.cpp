#include <gmock/gmock.h>

#include "resolving.h"
#include "run/plan/catalog_check.h"
#include "run/plan/diagnosis/settings.h"
#include "support/refusal.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Folders, OverridesGoPlatformThenEntryThenSiteThenOptions) {
  const Catalog catalog = catalog_with(R"(
kind: Overrides
overrides:
  - {name: site, set: {env: {C: site, D: site}, mpiArgs: [-site]}}
  - {name: elsewhere, when: {platform: {equals: gcp}}, set: {env: {C: elsewhere}}}
---
kind: Category
name: site/bench
extends: communication/nccl-all-reduce
mpiArgs: [-entry]
env: {NCCL_IB_GID_INDEX: 5, A: entry, B: entry}
overrides:
  - {name: own, set: {env: {B: own, C: own, NCCL_DEBUG: null}}}
)");
  const WorkflowSpec workflow = resolved("site/bench", "env: [{name: D, value: '${user}'}]",
                                         {.provider = "ocid1.i"}, kOnHosts, catalog);
  EXPECT_THAT(workflow.cohorts[0].overrides, ElementsAre("oci-roce", "own", "site"));
  const Command command = command_of(workflow);
  EXPECT_EQ(command.env, (Environment{{"A", "entry"},
                                      {"B", "own"},
                                      {"C", "site"},
                                      {"D", "${user}"},
                                      {"NCCL_IB_GID_INDEX", "5"},
                                      {"NCCL_IB_SPLIT_DATA_ON_QPS", "0"},
                                      {"NCCL_MNNVL_ENABLE", "0"}}));
  EXPECT_THAT(command.mpi_args, ElementsAre("-entry", "-site"));
}

TEST(Folders, AnEntryOfTheSameNameChangesTheBuiltInOneAndItsHeirs) {
  const Catalog catalog = catalog_with("{kind: Category, name: nccl-tests, options: {maxBytes: 2G}}");
  const Command command = command_of(resolved("communication/nccl-alltoall", "", {}, kOnHosts, catalog));
  EXPECT_EQ(flag_of(command, "-e"), "2G");
  EXPECT_EQ(flag_of(command, "-d"), "uint8");
}

TEST(Folders, ASitesFabricsAndFiguresAreUsed) {
  const Catalog catalog = catalog_with(R"(
{kind: Fabrics, fabrics: [{fabric: roce, resource: rdma/shared}]}
---
kind: Published
figures:
  - {collective: all-reduce, path: node, gpusPerNode: 8, busBandwidthGBps: 20, when: {fabric: roce}, system: ours, source: wiki}
)");
  const Cohort cohort = resolved("communication/gpu-all-reduce", "",
                                 {.model = "l40", .resources = {{"rdma/shared", 1}}}, kOnHosts, catalog)
                            .cohorts[0];
  EXPECT_EQ(cohort.fabric, "roce");
  EXPECT_EQ(cohort.published.figures.at(0).source, "wiki");
}

TEST(Folders, EachFaultIsRefusedWithItsFileAndLine) {
  const std::string entry = "kind: Category\nname: site/x\nlaunch: exec\n";
  const std::string runnable = entry + "command: [a]\n";
  const std::vector<std::array<std::string, 3>> cases = {
      {"kind: Categry", "site/site.yaml:1", "did you mean 'Category'"},
      {entry, "site/site.yaml:1", "has no 'command'"},
      {entry + "comand: [a]", "site/site.yaml:4", "did you mean 'command'"},
      {entry + "command: ['${1 +}']", "site/site.yaml:4", "in ${1 +}"},
      {entry + "command: ['${a']", "site/site.yaml:4", "never closed"},
      {entry + "command: ['${nodez}']", "site/site.yaml:1", "nodez"},
      {entry + "command: ['${dcgmHost}']\naccepts: [dcgmHost]", "site/site.yaml:1", "dcgmHost"},
      {runnable + "accepts: [maxStep]", "site/site.yaml:5", "did you mean 'maxSteps'"},
      {runnable + "script: gone.sh", "site/site.yaml:5", "no file scripts/gone.sh"},
      {runnable + "env: {A: [1]}", "site/site.yaml:5", "must be text"},
      {runnable + "extends: nccl-test", "site/site.yaml:1", "unknown entry 'nccl-test'"},
      {runnable + "extends: site/x", "site/site.yaml:1", "extends itself"},
      {runnable + "overrides:\n- {name: o, when: {fabric: efa}, set: {env: {A: '${b}'}}}", "site/site.yaml:6",
       "override o"},
      {"kind: Overrides\noverrides:\n- {name: o, when: {fabric: efa}, set: {script: gone.sh}}",
       "site/site.yaml:3", "scripts/gone.sh"},
      {"kind: Overrides\noverrides:\n- {name: o, when: {expression: platform}, set: {}}", "site/site.yaml:3",
       "true or false"},
      {"kind: Overrides\noverrides:\n- {name: o, when: {fabric: {is: efa}}, set: {}}", "site/site.yaml:3",
       "equals, in or notIn"},
      {"kind: Fabrics\nfabrics:\n- {fabric: ib}", "site/site.yaml:3", "needs a resource"},
  };
  for (const auto& [yaml, place, cause] : cases) {
    const std::string message = refusal([&, &text = yaml] { check_catalog(catalog_with(text)); });
    EXPECT_THAT(message, HasSubstr(place + ":")) << yaml;
    EXPECT_THAT(message, HasSubstr(cause)) << yaml;
  }
}

TEST(Folders, AnEntrysOwnScaleAndTopologyKeyCutItsGroups) {
  const Catalog catalog =
      catalog_with(R"({kind: Category, name: site/racks, extends: communication/gpu-all-reduce,
      options: {testScale: intra-rack, topologyKey: rack}})");
  const WorkflowSpec workflow = resolved("site/racks", "", {.labels = {{"rack", "r1"}}}, kOnHosts, catalog);
  EXPECT_EQ(workflow.scale, Scale::kIntraRack);
  EXPECT_FALSE(workflow.requested_scale);
  EXPECT_EQ(workflow.cohorts.at(0).domains.at(0).name, "r1");
}

TEST(Folders, AnOverrideOfTheGpuCountIsSaidToHaveNoEffect) {
  const Catalog catalog =
      catalog_with("{kind: Overrides, overrides: [{name: half, set: {options: {gpusPerNode: 4}}}]}");
  const WorkflowSpec workflow = resolved("communication/gpu-all-reduce", "", {}, kOnHosts, catalog);
  EXPECT_FALSE(workflow.cohorts.at(0).options.has("gpusPerNode"));
  EXPECT_THAT(workflow.before_launch.warnings, testing::Contains(HasSubstr("gpusPerNode has no effect")));
}

TEST(Folders, AnAllToAllIsKnownUnderAnyName) {
  const Catalog catalog = catalog_with(
      "{kind: Category, name: site/moe, extends: communication/cpu-alltoall}\n---\n"
      "{kind: Category, name: site/no-alltoall, extends: communication/gpu-all-gather}");
  for (const std::string category : {"site/moe", "site/no-alltoall", "communication/gpu-all-reduce"}) {
    const WorkflowSpec workflow = resolved(category, "", {}, kOnHosts, catalog);
    EXPECT_EQ(diagnosis::Settings(workflow, workflow.cohorts.at(0)).all_to_all, category == "site/moe");
  }
}

}  // namespace
}  // namespace muster::test
