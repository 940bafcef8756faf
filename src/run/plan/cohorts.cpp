#include "run/plan/cohorts.h"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "model/cluster/labels.h"

namespace muster {
namespace {

/// Nodes with the same answer should have the same number of GPUs.
auto build_of(const Node& node) {
  const auto label = [&](const char* key) { return node.label(key) != nullptr ? *node.label(key) : ""; };
  return std::tuple(node.gpu_model, platform_of(node), label("node.kubernetes.io/instance-type"),
                    label("nvidia.com/gpu.machine"));
}

/// Says how many GPUs each of a set of like nodes has, and should have.
class GpuCounts {
 public:
  GpuCounts(const std::vector<const Node*>& nodes, int usual_for_model) : usual_for_model_(usual_for_model) {
    // Where DRA hands out GPUs, every node advertises none and only the labels count them.
    advertised_ = std::ranges::any_of(nodes, [](const Node* node) { return node->gpus.value_or(0) > 0; });
    std::map<int, size_t> tally;
    for (const Node* node : nodes) {
      if (const int count = working(*node).value_or(0); count > 0) ++tally[count];
    }
    for (const auto& [count, nodes_with_it] : tally) {
      if (commonest_ == 0 || nodes_with_it >= tally.at(commonest_)) commonest_ = count;
      most_ = count;
    }
  }

  std::optional<int> working(const Node& node) const {
    return advertised_ || node.gpus != 0 ? node.gpus : node.gpus_fitted;
  }

  int expected(const Node& node) const {
    if (const std::string* share = node.label(kGpuShareLabel))
      return static_cast<int>(parse_int(*share).value_or(0));
    const auto count =
        static_cast<int>(full_gpu_count(std::max(commonest_, node.gpus_fitted.value_or(0)), most_));
    // There may be no other node to compare with.
    return count > 2 && count + 1 == usual_for_model_ ? usual_for_model_ : count;
  }

  int most() const { return most_; }

 private:
  int usual_for_model_;
  bool advertised_ = false;
  int commonest_ = 0;
  int most_ = 0;
};

}  // namespace

std::vector<AlikeNodes> sort_into_cohorts(const std::vector<const Node*>& nodes, DeviceKind device,
                                          std::optional<int> gpus_per_node, const Catalog& catalog,
                                          Conclusion& excluded) {
  std::map<decltype(build_of(Node())), std::vector<const Node*>> builds;
  for (const Node* node : nodes) builds[build_of(*node)].push_back(node);
  const bool some_have_gpus =
      std::ranges::any_of(nodes, [](const Node* node) { return node->gpus_fitted.value_or(0) > 0; });

  std::map<std::tuple<std::string, std::string, int>, AlikeNodes> cohorts;
  for (const auto& [build, alike] : builds) {
    const std::string& model = std::get<0>(build);
    const int usual = catalog.architecture(gpu_architecture(model)).gpus_per_node;
    const GpuCounts counts(alike, usual);
    const bool too_much_asked = gpus_per_node && is_far_too_many(*gpus_per_node, counts.most()) &&
                                (alike.size() > 1 || counts.most() == 0);
    for (const Node* node : alike) {
      const std::optional<int> working = counts.working(*node);
      const int expected = gpus_per_node.value_or(counts.expected(*node));
      const bool has_none = working == 0 || (!working && model.empty() && some_have_gpus &&
                                             !node->labels.contains(kGpuPresentLabel));
      if (working && *working < expected && !too_much_asked) {
        excluded.findings.push_back(
            {.kind = FindingKind::kGpu,
             .name = node->name,
             .reason = Reason::kGpuMissing,
             .message = fmt::format("it has {} of {}", *working, count_of(expected, "GPU"))});
      } else if (const auto shared = node->resources.find(kSharedGpuResource);
                 device != DeviceKind::kCpu && shared != node->resources.end() && shared->second > 0) {
        excluded.untested.push_back(
            {node->name, Reason::kMisconfigured,
             fmt::format("its GPUs are time-sliced as {}, and a test needs whole ones", kSharedGpuResource)});
      } else if (device == DeviceKind::kGpu && has_none) {
        excluded.untested.push_back({node->name, Reason::kNoGpu, "it shows no NVIDIA GPU"});
      } else if (device == DeviceKind::kGpu && !node->busy_gpus.empty()) {
        excluded.untested.push_back(
            {node->name, Reason::kGpuBusy, "someone else is using " + join(node->busy_gpus, ", ")});
      } else if (device != DeviceKind::kCpu && working > 0 && *working < expected) {
        excluded.untested.push_back({node->name, Reason::kMisconfigured,
                                     fmt::format("gpusPerNode is {}, but no node like it has more than {}",
                                                 expected, counts.most())});
      } else {
        const int gpus = expected > 0 ? expected : working ? 0 : usual;
        AlikeNodes& cohort = cohorts[{model, std::get<1>(build), gpus}];
        cohort.gpus = gpus;
        cohort.nodes.push_back(node);
      }
    }
  }
  std::vector<AlikeNodes> sorted;
  for (auto& [key, cohort] : cohorts) {
    std::ranges::sort(cohort.nodes, natural_less, &Node::name);
    sorted.push_back(std::move(cohort));
  }
  return sorted;
}

}  // namespace muster
