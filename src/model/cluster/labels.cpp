#include "model/cluster/labels.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "model/cluster/cluster.h"
#include "model/cluster/topology/cliques.h"
#include "model/cluster/topology/graph.h"

namespace muster {
namespace {

/// By the start of a node's providerID.
constexpr std::array<std::pair<std::string_view, const char*>, 7> kProviders = {{{"aws://", "aws"},
                                                                                 {"gce://", "gcp"},
                                                                                 {"azure://", "azure"},
                                                                                 {"ocid1.", "oci"},
                                                                                 {"nscale://", "nscale"},
                                                                                 {"metal3://", "mistral"},
                                                                                 {"linode://", "akamai"}}};
constexpr const char* kTogetherLabel = "node-role.together.ai/worker";
constexpr const char* kForgeLabel = "nke.nvidia.com/site-name";

std::string clique_from_labels(const Node& node) {
  for (const std::string& key : domain_labels()) {
    if (const std::string* name = node.label(key)) return topology::has_zero_uuid(*name) ? "" : *name;
  }
  return node.clique;
}

Strings switches_from_labels(const Node& node) {
  Strings switches;
  for (const Strings& family : switch_label_generations()) {
    for (const std::string& key : family) {
      const std::string* name = node.label(key);
      if (name == nullptr || name->empty()) break;
      switches.push_back(*name);
    }
    if (!switches.empty()) break;
  }
  return switches;
}

std::optional<int> count_label(const Node& node, const std::string& key) {
  const std::string* text = node.label(key);
  const auto count = text != nullptr ? parse_int(*text) : std::nullopt;
  return count && *count >= 0 && *count < 4096 ? std::optional(static_cast<int>(*count)) : std::nullopt;
}

void count_gpus(Node& node) {
  const std::optional<int> labelled = count_label(node, kGpuCountLabel);
  const auto advertised = node.resources.find(kGpuResource);
  const auto is_slice = [](const auto& one) {
    return one.first.starts_with("nvidia.com/mig-") && one.second > 0;
  };
  const auto shared = node.resources.find(kSharedGpuResource);
  // Time slicing advertises each GPU several times.
  const int replicas = std::max(1, count_label(node, "nvidia.com/gpu.replicas").value_or(1));
  // With mixed MIG, partitioned GPUs are advertised under other resource names.
  if (advertised == node.resources.end() || std::ranges::any_of(node.resources, is_slice)) {
    const int64_t withheld = advertised == node.resources.end()
                                 ? 0
                                 : (node.gpus_fitted.value_or(0) - advertised->second) / replicas;
    // Slices do not say how many GPUs they are of, so missing ones count as one.
    const bool lacks_slices = std::ranges::any_of(node.resources, [&](const auto& one) {
      return one.first.starts_with("nvidia.com/mig-") && one.second < count_label(node, one.first + ".count");
    });
    node.gpus = node.gpus_fitted = labelled;
    if (labelled)
      node.gpus = std::max<int64_t>(0, *labelled - std::max<int64_t>(withheld, 0) - (lacks_slices ? 1 : 0));
    return;
  }
  const auto bounded = [](int64_t count) { return static_cast<int>(std::clamp<int64_t>(count, 0, 1 << 20)); };
  const bool is_renamed = shared != node.resources.end() && shared->second > 0;
  node.gpus = is_renamed ? bounded(advertised->second) + bounded(shared->second) / replicas
                         : bounded(advertised->second) / replicas;
  node.gpus_fitted = std::max({*node.gpus, node.gpus_fitted.value_or(0) / replicas, labelled.value_or(0)});
}

}  // namespace

bool is_marked_convicted(const Node& node) {
  return node.labels.contains(kConvictedKey) ||
         std::ranges::count(node.taints, kConvictedKey, &Taint::key) > 0;
}

void set_clique(Node& node, const std::string& clique) {
  node.clique = clique;
  node.labels.erase(kCliqueLabel);
  if (!clique.empty()) node.labels[kCliqueLabel] = clique;
}

void interpret_labels(Node& node) {
  node.labels.try_emplace(kHostnameLabel, node.name);
  if (const std::string* product = node.label(kGpuProductLabel)) node.gpu_model = *product;
  node.clique = clique_from_labels(node);
  node.switches = switches_from_labels(node);
  count_gpus(node);
}

std::string gpu_product_label(std::string_view model) {
  std::string label(model);
  std::ranges::replace(label, ' ', '-');
  return label;
}

std::string gpu_architecture(std::string_view model) {
  std::string name = to_lower(gpu_product_label(model));
  for (const std::string_view brand : {"nvidia-", "tesla-"}) {
    if (name.starts_with(brand)) name.erase(0, brand.size());
  }
  return name.starts_with("rtx-pro-6000") ? "rtxpro6000" : name.substr(0, name.find('-'));
}

std::string platform_of(const Node& node) {
  for (const auto& [prefix, platform] : kProviders) {
    if (node.provider_id.starts_with(prefix)) return platform;
  }
  if (node.provider_id.starts_with("kubevirt://") && node.labels.contains(kTogetherLabel))
    return "togetherai";
  const std::string* hostname = node.label(kHostnameLabel);
  const bool forge =
      node.labels.contains(kForgeLabel) || (hostname != nullptr && contains(*hostname, "forge"));
  return node.provider_id.empty() && forge ? "forge" : "onprem";
}

void place_on_platform(Node& node, const std::string& platform) {
  Strings known = {"onprem", "togetherai", "forge"};
  for (const auto& [prefix, name] : kProviders) {
    known.emplace_back(name);
    if (name == platform) node.provider_id = prefix;
  }
  if (!contains(known, platform))
    throw InvalidInput("unknown platform '{}'; {}", platform, suggest(platform, known));
  if (platform == "forge") node.labels[kForgeLabel] = "example";
  if (platform != "togetherai") return;
  node.provider_id = "kubevirt://";
  node.labels[kTogetherLabel] = "";
}

const std::vector<Strings>& switch_label_generations() {
  static const std::vector<Strings> generations = [] {
    std::vector<Strings> all(1);
    for (int tier = 0; tier < topology::kMaxTiers; ++tier)
      all[0].push_back(kTierLabelPrefix + std::to_string(tier));
    for (const std::string prefix : {"network.topology.nvidia.com/", "network.topology.kubernetes.io/"}) {
      all.push_back({prefix + "leaf", prefix + "spine", prefix + "core"});
      all.push_back({prefix + "block", prefix + "spine", prefix + "datacenter"});
    }
    // AWS counts from the top, and newer instance types have a fourth layer.
    const std::string aws = "topology.k8s.aws/network-node-layer-";
    all.push_back({aws + "4", aws + "3", aws + "2", aws + "1"});
    all.push_back({aws + "3", aws + "2", aws + "1"});
    all.push_back({"cloud.google.com/gce-topology-subblock", "cloud.google.com/gce-topology-block"});
    const std::string oci = "oci.oraclecloud.com/rdma.";
    all.push_back({oci + "local_block_id", oci + "network_block_id", oci + "hpc_island_id"});
    return all;
  }();
  return generations;
}

const Strings& domain_labels() {
  static const Strings labels = {kCliqueLabel, kDomainLabel, "xclr.topology.nvidia.com/domain",
                                 "network.topology.nvidia.com/accelerator",
                                 "network.topology.kubernetes.io/accelerator"};
  return labels;
}

}  // namespace muster
