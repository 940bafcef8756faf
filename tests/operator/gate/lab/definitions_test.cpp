#include <filesystem>

#include "base/files.h"
#include "gate_lab.h"

namespace muster::test {
namespace {

TEST_F(GateLabTest, TheServerRefusesAnInvalidTopology) {
  const auto complaint = [&](const std::string& spec) {
    return run({"kubectl", "create", "--dry-run=server", "-f", "-"},
               "apiVersion: muster.dev/v1alpha1\nkind: ClusterTopology\nmetadata: {name: trial}\nspec: " +
                   spec)
        .errors;
  };
  EXPECT_EQ(complaint("{levels: [{domain: rack, key: a/b}], preferredPackDomain: rack}"), "");
  EXPECT_THAT(complaint("{levels: [{domain: rack, key: a/b}], preferredPackDomain: host}"),
              HasSubstr("preferredPackDomain is no level"));
  EXPECT_THAT(complaint("{levels: [{domain: a, key: k}, {domain: b, key: k}]}"),
              HasSubstr("the same domain or key"));
}

// The definitions are not ours to ship. MUSTER_THIRD_PARTY_CRDS names a folder that holds those of Grove,
// KAI, Volcano, Kueue and JobSet.
TEST_F(GateLabTest, TheSchedulersRealDefinitionsAcceptWhatIsEmitted) {
  const char* definitions = std::getenv("MUSTER_THIRD_PARTY_CRDS");
  if (definitions == nullptr) GTEST_SKIP() << "MUSTER_THIRD_PARTY_CRDS is not set";
  kubectl({"apply", "--server-side", "--force-conflicts", "-f", definitions});
  kubectl({"wait", "--for=condition=Established", "--timeout=2m", "-f", definitions});
  for (const auto& file :
       std::filesystem::directory_iterator(source_path("tests/features/placement/accepted")))
    kubectl({"create", "--dry-run=server", "--validate=strict", "-f", file.path()});
  // The check can fail.
  std::string misspelt = read_file(source_path("tests/features/placement/accepted/serve-grove.yaml"));
  misspelt.replace(misspelt.find("podgroups"), 4, "podG");
  EXPECT_THAT(run({"kubectl", "create", "--dry-run=server", "--validate=strict", "-f", "-"}, misspelt).errors,
              HasSubstr("unknown field"));
  kubectl({"delete", "-f", definitions});
}

}  // namespace
}  // namespace muster::test
