#include "clients/kube/object.h"
#include "clients/kube/request.h"
#include "formats/doc/merge.h"
#include "operator/preflight/check_settings.h"
#include "operator/preflight/checked_pod.h"
#include "pods.h"
#include "support/refusal.h"

namespace muster::preflight {
namespace {

class Injection : public PodsTest {
 protected:
  static Doc check_of(const Doc& pod) { return item_named(pod["spec"]["initContainers"], kCheckContainer); }
  static std::string variable(const Doc& pod, const char* name) {
    return item_named(check_of(pod)["env"], name)["value"].text();
  }
  static std::string gang_of(const Doc& pod) { return pod["metadata"]["labels"][kMapLabel].text(); }
  static Doc with_spec(Doc pod, const std::string& spec) {
    merge_into(kube::at(pod, {"spec"}), yaml(spec));
    return pod;
  }
  static Doc claiming(const std::string& claim) {
    return with_spec(pod("a", "{}", "{resources: {limits: null, claims: [{name: mine}]}}"),
                     "{resourceClaims: [{name: mine, " + claim + "}]}");
  }
};

TEST_F(Injection, TheCheckIsACopyOfTheContainerWithTheGpus) {
  Doc given =
      pod("a", "{}",
          R"({command: [train], env: [{name: NCCL_IB_HCA, value: mlx5}, {name: MUSTER_POD_UID, value: x}],
      envFrom: [{configMapRef: {name: nccl}}], volumeMounts: [{name: shm, mountPath: /dev/shm}], ports: [{containerPort: 1}],
      livenessProbe: {exec: {command: [x]}}, securityContext: {capabilities: {add: [IPC_LOCK]}},
      resources: {limits: {rdma/ib: '1', cpu: '4'}}})");
  const Doc main = given["spec"]["containers"].items()[0];
  kube::at(given, {"spec"}).set("containers", Doc::array({yaml("{name: logs, image: tail}"), main}));
  const Doc changed = admitted(given).pod;
  const Doc check = check_of(changed);
  for (const char* field : {"image", "envFrom", "resources", "securityContext"})
    EXPECT_EQ(check[field], main[field]) << field;
  EXPECT_FALSE(check.has("ports") || check.has("livenessProbe"));
  EXPECT_THAT(names_in(check["env"]),
              ElementsAre("NCCL_IB_HCA", "MUSTER_GROUP_MAP", "MUSTER_POD_UID", "MUSTER_POD_NAME"));
  EXPECT_EQ(item_named(check["env"], "MUSTER_POD_UID")["valueFrom"]["fieldRef"]["fieldPath"].text(),
            "metadata.uid");
  EXPECT_THAT(names_in(check["volumeMounts"]), ElementsAre("shm", "muster-map", "muster-bin"));
  EXPECT_EQ(changed["spec"]["initContainers"].items().at(0)["resources"], yaml("{limits: {cpu: '4'}}"));
  for (const Doc& container : changed["spec"]["containers"].items())
    EXPECT_EQ(item_named(container["env"], "MUSTER_GROUP_MAP")["value"].text(), "/muster/map/map.json");
}

TEST_F(Injection, WhereItIsMandatoryNoPodCanSkipSoftenOrForgeTheCheck) {
  settings.mandatory = true;
  settings.defaults = mandatory_settings();
  const Doc forged = with_spec(pod("a"),
                               "{initContainers: [{name: muster-install, image: x}, {name: muster-preflight, "
                               "image: x, command: ['true']}]}");
  for (const Doc& given :
       {pod("a", "{annotations: {muster.dev/preflight: disabled}}"),
        pod("a", "{annotations: {muster.dev/preflight-mode: observe}}"),
        pod("a", "{}", "{env: [{name: MUSTER_PREFLIGHT_MODE, value: observe}]}"), forged}) {
    const Doc changed = admitted(given).pod;
    EXPECT_EQ(check_of(changed)["command"], check_of(admitted(pod("a")).pod)["command"]);
    EXPECT_EQ(variable(changed, "MUSTER_PREFLIGHT_MODE"), "");
    EXPECT_EQ(variable(changed, "MUSTER_PREFLIGHT_ON_COULD_NOT_TEST"), "block");
    EXPECT_EQ(admitted(changed).pod["spec"]["initContainers"].items().size(), 2);
  }
}

TEST_F(Injection, InANamespaceThatIsNotServedAPodIsToldWhyItGoesUnchecked) {
  settings.obstacle = "no rights";
  const webhook::AdmissionRequest review = admitted(pod("a"));
  EXPECT_FALSE(has_check(review.pod));
  EXPECT_THAT(review.warnings, ElementsAre(HasSubstr("no rights")));
}

TEST_F(Injection, OnlyPodsWithGpusAreCheckedUnlessTheySay) {
  for (const Doc& given :
       {pod("a", "{}", "{resources: null}"), pod("a", "{}", "{resources: {limits: {nvidia.com/gpu: '0'}}}"),
        pod("a", "{annotations: {muster.dev/preflight: disabled}}"),
        with_spec(pod("a"), "{os: {name: windows}}")})
    EXPECT_EQ(admitted(given).pod, given);
  EXPECT_TRUE(has_check(
      admitted(pod("a", "{annotations: {muster.dev/preflight: enabled}}", "{resources: null}")).pod));
}

TEST_F(Injection, SeesGpusThatAreOnlyClaimed) {
  objects["resourceclaimtemplates/gpus"] = yaml(
      "{spec: {spec: {devices: {requests: [{name: g, exactly: {deviceClassName: gpu.nvidia.com, count: "
      "4}}]}}}}");
  objects["resourceclaims/old"] =
      yaml("{spec: {devices: {requests: [{name: g, deviceClassName: gpu.nvidia.com}]}}}");
  objects["resourceclaims/nic"] =
      yaml("{spec: {devices: {requests: [{name: n, exactly: {deviceClassName: dra.net}}]}}}");
  objects["resourceclaims/all"] = yaml(
      "{spec: {devices: {requests: [{name: g, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: "
      "All}}]}}}");
  const Doc four = started(claiming("resourceClaimTemplateName: gpus"));
  EXPECT_THAT(seats_of(map_of({four})), ElementsAre("a 0-3"));
  EXPECT_THAT(seats_of(map_of({started(claiming("resourceClaimName: old"))})), ElementsAre("a 0"));
  EXPECT_THAT(names_in(check_of(admitted(claiming("resourceClaimName: old")).pod)["resources"]["claims"]),
              ElementsAre("mine"));
  EXPECT_FALSE(has_check(admitted(claiming("resourceClaimName: nic")).pod));
  EXPECT_THAT(map_of({started(claiming("resourceClaimName: unborn"))}).obstacle,
              HasSubstr("how many GPUs a claims is unknown"));

  const Doc all = started(claiming("resourceClaimName: all"));
  objects["nodes/" + all["spec"]["nodeName"].text()] =
      yaml("{kind: Node, metadata: {name: n, labels: {nvidia.com/gpu.count: '8'}}}");
  EXPECT_THAT(seats_of(map_of({all})), ElementsAre("a 0-7"));
}

TEST_F(Injection, ASecondPassAddsOnlyWhatOtherWebhooksGaveTheJob) {
  Doc once = admitted(pod("a")).pod;
  EXPECT_EQ(admitted(once).pod, once);
  EXPECT_EQ(admitted(once, "paused").pod, once);
  Doc main = once["spec"]["containers"].items()[0];
  kube::at(main, {"env"}).push(yaml("{name: FI_PROVIDER, value: efa}"));
  kube::at(main, {"resources", "limits"}).set("vpc.amazonaws.com/efa", "4");
  kube::at(once, {"spec"}).set("containers", Doc::array({main}));
  const Doc twice = admitted(once).pod;
  EXPECT_EQ(variable(twice, "FI_PROVIDER"), "efa");
  EXPECT_EQ(check_of(twice)["resources"], main["resources"]);
  EXPECT_THAT(names_in(twice["spec"]["initContainers"]), ElementsAre("muster-install", "muster-preflight"));
  EXPECT_EQ(gang_of(twice), gang_of(once));
}

TEST_F(Injection, RunsAfterThePodsOwnSetUpButBeforeWhatWaitsForPeers) {
  for (const std::string waiter : {"init-pytorch", "grove-initc"}) {
    const Doc changed =
        admitted(with_spec(pod("a"), "{initContainers: [{name: tcpxo}, {name: " + waiter + "}]}")).pod;
    EXPECT_THAT(names_in(changed["spec"]["initContainers"]),
                ElementsAre("muster-install", "tcpxo", "muster-preflight", waiter));
  }
}

TEST_F(Injection, AGangsNameOwesNothingToASchedulerAndLonePodsShareNone) {
  const Doc first = admitted(job_pod(0, 2)).pod;
  EXPECT_EQ(
      gang_of(
          admitted(job_pod(1, 2, "{annotations: {pod-group-name: pg-7}, labels: {muster.dev/gang: other}}"))
              .pod),
      gang_of(first));
  EXPECT_EQ(item_named(first["spec"]["volumes"], "muster-map")["configMap"]["name"].text(),
            "muster-map-" + gang_of(first));
  const Doc replica = pod("", "{generateName: " + std::string(35, 'w') + ".x-server-}");
  const std::string lone = gang_of(admitted(replica).pod);
  EXPECT_NE(gang_of(admitted(replica).pod), lone);
  EXPECT_EQ(kube::dns_label(lone, 47), lone);
}

TEST_F(Injection, AnnotationsGoBeforeTheClustersDefaults) {
  add_setting(settings.defaults, "mode=observe");
  add_setting(settings.defaults, "budget=2m");
  const Doc changed = admitted(pod("a", "{annotations: {muster.dev/preflight-mode: enforce}}")).pod;
  EXPECT_EQ(variable(changed, "MUSTER_PREFLIGHT_MODE"), "enforce");
  EXPECT_EQ(variable(changed, "MUSTER_PREFLIGHT_BUDGET"), "2m");
  EXPECT_NE(variable(admitted(with_spec(pod("a"), "{hostNetwork: true}")).pod, "MUSTER_PREFLIGHT_PORT"), "");
}

TEST_F(Injection, AWrongAnnotationIsRefusedUnlessThePodIsOnlyObserved) {
  for (const auto& [annotation, cause] :
       std::map<std::string, std::string>{{"muster.dev/preflight-budget: soon", "soon"},
                                          {"muster.dev/preflight-budgt: 1s", "did you mean 'budget'"},
                                          {"muster.dev/preflight-container: mian", "did you mean 'main'"},
                                          {"muster.dev/preflight: 'off'", "disabled"}}) {
    const std::string given = "{annotations: {" + annotation;
    EXPECT_THAT(test::refusal([&] { admitted(pod("a", given + "}}")); }), HasSubstr(cause));
    const webhook::AdmissionRequest observed =
        admitted(pod("a", given + ", muster.dev/preflight-mode: observe}}"));
    EXPECT_FALSE(has_check(observed.pod));
    EXPECT_THAT(observed.warnings, ElementsAre(HasSubstr(cause)));
  }
}

TEST_F(Injection, APodThatCannotBeCheckedIsAdmittedAndSaysWhy) {
  const auto cause = [](const webhook::AdmissionRequest& review) {
    EXPECT_FALSE(has_check(review.pod) || review.pod["metadata"].has("labels") || review.warnings.empty());
    return review.pod["metadata"]["annotations"][kSkippedAnnotation].text();
  };
  EXPECT_EQ(cause(admitted(pod("a"), "no image")), "no image");
  EXPECT_THAT(cause(admitted(pod("a", "{}", "{volumeMounts: [{name: x, mountPath: /muster}]}"))),
              HasSubstr("mounts something at /muster"));
  EXPECT_THAT(cause(admitted(with_spec(pod("a"), "{volumes: [{name: muster-bin}]}"))),
              HasSubstr("already named muster-bin"));
  lookup = [](const ObjectAddress&) -> Doc { throw kube::ApiError(503, "", "the server is away"); };
  EXPECT_EQ(cause(admitted(job_pod(0, 2))), "the server is away");
}

TEST_F(Injection, APodThatMustNotStartUntestedIsNeverAdmittedWithoutItsCheck) {
  add_setting(settings.defaults, "on-could-not-test=block");
  EXPECT_TRUE(has_check(admitted(pod("a"), "no image").pod));
  const Doc member = job_pod(0, 2);
  const Doc observed = job_pod(0, 2, "{annotations: {muster.dev/preflight-mode: observe}}");
  objects.clear();
  EXPECT_THAT(test::refusal([&] { admitted(member); }), HasSubstr("is block: the size of the gang"));
  EXPECT_FALSE(has_check(admitted(observed).pod));
  const Doc once = admitted(claiming("resourceClaimName: unborn")).pod;
  lookup = [](const ObjectAddress&) -> Doc { throw kube::ApiError(503, "", "the server is away"); };
  EXPECT_EQ(admitted(once).pod, once);
}

}  // namespace
}  // namespace muster::preflight
