#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/cluster/cluster.h"

namespace muster {

/// `muster topology sync` sets it to "degraded" while a GPU of the node has a problem with NVLink.
inline constexpr const char* kFabricHealthLabel = "muster.dev/fabric";
inline constexpr const char* kFabricDegraded = "degraded";
/// Its value within a run whose partition controller has seen all the node's links.
inline constexpr const char* kFabricChecked = "checked";
/// Stands beside "degraded", and names the degraded GPUs, as in gpu1.gpu3.
inline constexpr const char* kDegradedGpusLabel = "muster.dev/fabric-gpus";
/// The key of the label and of the NoSchedule taint on a convicted node. Its value is the reason.
inline constexpr const char* kConvictedKey = "muster.dev/convicted";
bool is_marked_convicted(const Node& node);

/// With its label. Empty takes the node out of any.
void set_clique(Node& node, const std::string& clique);

/// Fills in the GPU model and count, the clique and the switches from the node's labels and resources,
/// and gives it the hostname label if it has none.
void interpret_labels(Node& node);

/// "NVIDIA H100 80GB HBM3" as GPU Feature Discovery labels it: "NVIDIA-H100-80GB-HBM3".
std::string gpu_product_label(std::string_view model);
/// h100, gb200, rtxpro6000 and so on. Empty for an unknown model.
std::string gpu_architecture(std::string_view model);
/// aws, gcp, azure, oci, nscale, mistral, akamai, togetherai, forge or onprem.
std::string platform_of(const Node& node);
/// Marks the node so that platform_of gives `platform`. Throws InvalidInput for an unknown one.
void place_on_platform(Node& node, const std::string& platform);

inline constexpr const char* kDomainLabel = "accelerator.topograph.run/domain";
/// Followed by the tier: 0 is the switch nearest to the node.
inline constexpr const char* kTierLabelPrefix = "fabric.topograph.run/tier-";

/// Each generation's switch labels, nearest tier first. A node is read by the first whose first label it has.
const std::vector<Strings>& switch_label_generations();
/// Labels that name a node's NVLink domain, the most exact first: nvidia.com/gpu.clique.
const Strings& domain_labels();

}  // namespace muster
