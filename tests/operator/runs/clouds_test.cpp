// What a Certification's pods get on each platform. The shapes are those of Google's and Oracle's own
// manifests.

#include "backends/kubernetes/rights.h"
#include "operator/runs/planned.h"

namespace muster::test {
namespace {

const std::string kProbed = "categories: [{domain: communication, variant: gpu-all-reduce}]";

std::string cloud_nodes(const std::string& provider, const std::string& type, const std::string& more = "") {
  std::string list;
  for (const char* name : {"n1", "n2"}) {
    list += fmt::format(
        "- {{kind: Node, metadata: {{name: {}, labels: {{nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, "
        "node.kubernetes.io/instance-type: {}}}}}, "
        "spec: {{providerID: '{}'}}, status: {{allocatable: {{nvidia.com/gpu: 8, {}}}}}}}\n",
        name, type, provider, more);
  }
  return list;
}

kubernetes::RunScope privileged_site() {
  kubernetes::RunScope site = team_site();
  site.privileged = true;
  return site;
}

std::string refusal_of(const std::string& spec, const std::string& nodes) {
  try {
    const Created made(spec, nodes);
    return "";
  } catch (const kubernetes::Forbidden& error) {
    return error.what();
  }
}

TEST(Clouds, OnGkeThePodsListTheRdmaNetworksThatTheNodesAdvertise) {
  const Created made(
      kProbed, cloud_nodes("gce://p/z/n", "a3-ultragpu-8g",
                           "networking.gke.io.networks/rdma-0: 1, networking.gke.io.networks/rdma-0.IP: 1, "
                           "networking.gke.io.networks/rdma-1: 1, networking.gke.io.networks/gvnic-1: 1"));
  EXPECT_EQ(yaml(made.pod["metadata"]["annotations"]["networking.gke.io/interfaces"].text()),
            yaml("[{interfaceName: eth0, network: default}, {interfaceName: eth2, network: rdma-0}, "
                 "{interfaceName: eth3, network: rdma-1}]"));
}

TEST(Clouds, TcpxoGetsItsDaemonOnlyInAPrivilegedNamespace) {
  const std::string nodes = cloud_nodes("gce://p/z/n", "a3-megagpu-8g", "networking.gke.io.networks/vpc1: 1");
  const Created made(kProbed, nodes, privileged_site());
  const Doc daemon = Created::first_with(made.pod["spec"]["initContainers"], "name", "tcpxo-daemon");
  EXPECT_EQ(daemon["restartPolicy"].text(), "Always");
  EXPECT_EQ(made.volume_at("/dev/aperture_devices")["hostPath"]["path"].text(), "/dev/aperture_devices");
  EXPECT_THAT(made.pod["metadata"]["annotations"]["networking.gke.io/interfaces"].text(),
              HasSubstr(R"("eth1","network":"vpc1")"));
  EXPECT_THAT(refusal_of(kProbed, nodes), HasSubstr("the annotation devices.gke.io/"));
  EXPECT_EQ(refusal_of("categories: [{domain: compute, variant: gemm}]", nodes), "");
}

TEST(Clouds, OnOkeWithoutVirtualFunctionsThePodsHaveTheHostsNetwork) {
  const std::string nodes = cloud_nodes("ocid1.instance.x", "BM.GPU.H100.8");
  const Created made(kProbed, nodes, privileged_site());
  EXPECT_TRUE(made.pod["spec"]["hostNetwork"].boolean());
  EXPECT_EQ(made.pod["spec"]["dnsPolicy"].text(), "ClusterFirstWithHostNet");
  EXPECT_TRUE(made.volume_at("/dev/infiniband").has("hostPath"));
  EXPECT_THAT(refusal_of(kProbed, nodes), HasSubstr("the host's network"));
  EXPECT_EQ(refusal_of(kProbed + ", hostNetwork: false", nodes), "");
  EXPECT_EQ(refusal_of(kProbed, cloud_nodes("ocid1.instance.x", "BM.GPU.H100.8", "nvidia.com/mlnxnics: 16")),
            "");
}

TEST(Clouds, ACertificationsOwnPartsReachItsAgentsButNotMustersAnnotations) {
  const Created made(
      kProbed +
          R"(, podAnnotations: {a: b, muster.dev/preflight: enabled}, volumes: [{name: topo, configMap: {name: t}}],
      volumeMounts: [{name: topo, mountPath: /topo}])",
      gpu_nodes(2));
  EXPECT_EQ(made.pod["metadata"]["annotations"]["a"].text(), "b");
  EXPECT_EQ(made.pod["metadata"]["annotations"]["muster.dev/preflight"].text(), "disabled");
  EXPECT_EQ(made.volume_at("/topo")["configMap"]["name"].text(), "t");
}

}  // namespace
}  // namespace muster::test
