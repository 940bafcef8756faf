#include "gate_lab.h"

#include <algorithm>

namespace muster::test {

Doc GangOfPods::pod(int index) const {
  Doc made = kube::new_object(kube::kPods, {"", name + "-" + std::to_string(index)});
  kube::at(made, {"metadata", "labels"}).set("muster.dev/gang", name);
  Doc& notes = kube::at(made, {"metadata", "annotations"});
  notes.set("muster.dev/gang-size", std::to_string(size));
  for (const auto& [key, value] : annotations) notes.set("muster.dev/" + key, value);
  Doc container =
      Doc::object({{"name", "main"}, {"image", kBusybox}, {"command", Doc::array({"sleep", "3600"})}});
  if (gpus > 0) kube::at(container, {"resources", "limits"}).set("nvidia.com/gpu", gpus);
  if (port > 0) container.set("ports", Doc::array({Doc::object({{"containerPort", port}})}));
  made.set("spec",
           Doc::object({{"schedulingGates", Doc::array({Doc::object({{"name", "muster.dev/placement"}})})},
                        {"schedulerName", scheduler},
                        {"hostNetwork", true},
                        {"terminationGracePeriodSeconds", 0},
                        {"containers", Doc::array({container})}}));
  return made;
}

void GateLabTest::SetUp() {
  KubeLabTest::SetUp();
  if (!IsSkipped() && !HasFailure()) install_crds();
}

void GateLabTest::create(const GangOfPods& gang) {
  for (int index = 0; index < gang.size; ++index) create(gang.pod(index));
}

void GateLabTest::create(Doc pod) {
  kube::at(pod, {"metadata"}).set("namespace", ns);
  client().create(kube::kPods, pod);
}

Doc GateLabTest::await_reason(const std::string& gang, const std::string& reason) const {
  return await_object(gangs, {ns, gang}, [&](const Doc& seen) {
    return kube::find_condition(seen, "Placed")["reason"].text() == reason;
  });
}

Strings GateLabTest::whereabouts(const std::string& gang) const {
  Strings places;
  for (const Doc& pod : client().list(kube::kPods, {ns, "muster.dev/gang=" + gang})) {
    const Doc& spec = pod["spec"];
    places.push_back(spec.has("schedulingGates") ? "gated"
                     : spec.has("nodeName")      ? spec["nodeName"].text()
                                                 : "released");
  }
  std::ranges::sort(places);
  return places;
}

void GateLabTest::delete_pods(const std::string& gang) {
  client().remove_all(kube::kPods, {ns, "muster.dev/gang=" + gang});
}

std::string GateLabTest::await_event(const std::string& gang, const std::string& reason) {
  std::vector<Doc> events;
  EXPECT_TRUE(eventually([&] {
    events =
        client().list(kube::kEvents,
                      {ns, "", "involvedObject.kind=Gang,involvedObject.name=" + gang + ",reason=" + reason});
    return !events.empty();
  }));
  return events.empty() ? "" : events[0]["message"].text();
}

}  // namespace muster::test
