#include <gmock/gmock.h>

#include "base/version.h"
#include "clients/kube/object.h"
#include "formats/doc/parse.h"
#include "operator/install/helm.h"
#include "operator/install/installation.h"

namespace muster::install {
namespace {

using testing::HasSubstr;

std::string trouble_at_noon(const std::string& container) {
  const Doc pod = parse_yaml("status: {containerStatuses: [{ready: true, " + container + "}]}", "pod").at(0);
  return pod_trouble(pod, kube::parse_time("2026-01-01T12:00:00Z").value());
}

std::string restarted(int count, const std::string& reason, const std::string& time) {
  return trouble_at_noon("restartCount: " + std::to_string(count) + ", lastState: {terminated: {reason: " +
                         reason + ", finishedAt: '2026-01-01T" + time + ":00Z'}}");
}

TEST(Status, AnOperatorThatIsReadyBetweenCrashesIsInTrouble) {
  EXPECT_EQ(restarted(1, "OOMKilled", "11:58"),
            "has had 1 restart, the last at 2026-01-01T11:58:00Z: OOMKilled");
  EXPECT_THAT(restarted(2, "Error", "11:58"), HasSubstr("2 restarts"));
  EXPECT_EQ(restarted(1, "Error", "11:58"), "");
  EXPECT_EQ(restarted(9, "OOMKilled", "08:00"), "");
  EXPECT_EQ(trouble_at_noon("state: {waiting: {reason: ErrImagePull, message: not found}}"),
            "waits: ErrImagePull: not found");
  EXPECT_EQ(trouble_at_noon("state: {waiting: {reason: ContainerCreating}}"), "");
}

TEST(Chart, IsOfThisReleaseAndItsSchemaKnowsEveryValue) {
  const auto file = [](const std::string& name) {
    return parse_documents(chart_files().at(name), name).at(0);
  };
  EXPECT_EQ(file("Chart.yaml")["appVersion"].text(), version());
  const Doc values = file("values.yaml");
  const Doc schema = file("values.schema.json");
  for (const auto& [name, value] : values.members()) EXPECT_TRUE(schema["properties"].has(name)) << name;
}

}  // namespace
}  // namespace muster::install
