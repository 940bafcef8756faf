// The chart's optional parts.

#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "operator/runs/lab/runs_lab.h"

namespace muster::test {
namespace {

class ChartParts : public RunsInLab {
 protected:
  /// By KIND/NAME.
  std::map<std::string, Doc> rendered(const std::string& values) {
    const Ended ended = run({"helm", "template", "muster", source_path("deploy/helm/muster"),
                             "--set=image=any", "--set=" + values});
    EXPECT_EQ(ended.status, 0) << ended.errors;
    std::map<std::string, Doc> objects;
    for (const Doc& object : parse_yaml(ended.output, "helm template"))
      objects[kube::Key{object["kind"].text(), kube::key_of(object).name}.text()] = object;
    return objects;
  }
};

TEST_F(ChartParts, AreLeftOutUnlessAskedFor) {
  const auto objects = rendered("replicas=1");
  EXPECT_FALSE(objects.contains("ServiceMonitor/muster"));
  EXPECT_FALSE(objects.contains("ClusterRole/muster-conformance"));
}

TEST_F(ChartParts, TheServiceMonitorFindsTheMetricsService) {
  const auto objects =
      rendered("metrics.serviceMonitor.enabled=true,metrics.serviceMonitor.labels.release=mine");
  const Doc& monitor = objects.at("ServiceMonitor/muster");
  const Doc& service = objects.at("Service/muster-metrics");
  EXPECT_EQ(monitor["metadata"]["labels"]["release"].text(), "mine");
  EXPECT_EQ(monitor["spec"]["endpoints"].items().at(0)["port"],
            service["spec"]["ports"].items().at(0)["name"]);
  const auto& wanted = monitor["spec"]["selector"]["matchLabels"].members();
  EXPECT_FALSE(wanted.empty());
  for (const auto& [key, value] : wanted) EXPECT_EQ(service["metadata"]["labels"][key], value) << key;
}

TEST_F(ChartParts, ABadValueIsRefusedBeforeItReachesAPod) {
  for (const std::string value : {"preflight.defaults.mode=obsrve", "preflight.defaults.budgit=1m",
                                  "placement.bindTimeout=soon", "namespaces={Team}"}) {
    const Ended ended =
        run({"helm", "template", source_path("deploy/helm/muster"), "--set=image=any", "--set=" + value});
    EXPECT_THAT(ended.errors, HasSubstr("schema")) << value;
  }
}

TEST_F(ChartParts, TheServerTakesTheBudgetAndTheNetworkPolicy) {
  const auto objects =
      rendered("networkPolicy.enabled=true,networkPolicy.nodeRanges={10.0.0.0/16},preflight.enabled=true");
  for (const char* name : {"PodDisruptionBudget/muster", "NetworkPolicy/muster"})
    kubectl({"create", "--dry-run=server", "--validate=strict", "-f", "-"}, to_json(objects.at(name)));
}

}  // namespace
}  // namespace muster::test
