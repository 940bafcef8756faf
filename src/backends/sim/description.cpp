#include "backends/sim/description.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/hostlist.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/schema.h"
#include "model/cluster/inventory.h"
#include "model/cluster/labels.h"

namespace muster::sim {
namespace {

constexpr std::string_view kKind = "SimulatedCluster";
constexpr size_t kMaxNodes = 200'000;
constexpr auto kTierNames = std::to_array<std::string_view>({"leaf", "spine", "core"});

void check_fault_target(const Doc& fault) {
  using enum FaultKind;
  const auto kind = enum_from<FaultKind>(fault["kind"].text());
  const bool on_switch = !fault["switch"].is_null();
  if (fault["kind"].text().ends_with("-cable") != fault.has("cable"))
    throw InvalidInput("a cable goes with the kinds of fault that end in -cable");
  if (fault.has("cable")) return;
  if (on_switch == !fault["node"].is_null()) throw InvalidInput("give either a node or a switch");
  const bool needs_switch = kind == kWeakUplink || kind == kLossyUplink || kind == kSlowRailLeaf;
  const bool takes_either = kind == kCrash || kind == kHang || kind == kWrongData;
  if (kind && on_switch != needs_switch && !takes_either)
    throw InvalidInput("{} is a fault of a {}", name_of(*kind), needs_switch ? "switch" : "node");
}

Strings fault_kinds() {
  Strings kinds = all_names<FaultKind>();
  kinds.insert(kinds.end(), {"slow-cable", "lossy-cable", "flapping-cable", "unplugged-cable"});
  return kinds;
}

const Schema& description_schema() {
  static const Schema fault =
      Schema::record({required_field("kind", Schema::one_of(fault_kinds())),
                      {"node", Schema::string([](const Doc& list) { expand_hostlist(list.text()); })},
                      {"switch", Schema::string()},
                      {"cable", Schema::string()},
                      {"loss", Schema::number(0, 1)},
                      {"underLoad", Schema::boolean()},
                      {"period", Schema::duration()},
                      {"device", Schema::integer(0, 63)},
                      {"factor", Schema::number(0.001, 1)},
                      {"chance", Schema::number(0, 1)},
                      {"minGroupSize", Schema::integer(1)},
                      {"after", Schema::duration()}},
                     check_fault_target);
  static const Schema schema = Schema::record({
      {"apiVersion", Schema::string()},
      {"kind", Schema::string()},
      {"seed", Schema::integer(0, 1e18)},
      {"racks", Schema::integer(1, kMaxNodes)},
      {"nodesPerRack", Schema::integer(1, kMaxNodes)},
      {"rackSizes", Schema::list(Schema::integer(1, kMaxNodes), 1)},
      {"gpuModel", Schema::string()},
      {"gpusPerNode", Schema::integer(0, 64)},
      {"cliques", Schema::boolean()},
      {"tiers", Schema::list(Schema::record({{"children", Schema::integer(1)},
                                             {"oversubscription", Schema::number(1, 1000)}}),
                             1, kTierNames.size())},
      {"topologyLabels", Schema::boolean()},
      {"rails", Schema::integer(1, 64)},
      {"nicGBps", Schema::number(0.001, 10'000)},
      {"noise", Schema::number(0, 0.5)},
      {"nodeSpread", Schema::number(0, 0.2)},
      {"hiccups", Schema::number(0, 1)},
      {"collisions", Schema::number(0, 1)},
      {"collisionFactor", Schema::number(0.001, 1)},
      {"cabling", Schema::record({{"spines", Schema::integer(1, 256)},
                                  {"cablesPerSpine", Schema::integer(1, 16)},
                                  {"racksPerPod", Schema::integer(1, 4096)},
                                  {"coresPerSpine", Schema::integer(1, 256)},
                                  {"routing", Schema::one_of({"ecmp", "static", "adaptive"})},
                                  {"answers", Schema::one_of({"port", "switch", "return", "none"})},
                                  {"plan", Schema::boolean()},
                                  {"probeGBps", Schema::number(0.001, 10'000)}})},
      {"faults", Schema::list(fault)},
  });
  return schema;
}

std::vector<size_t> rack_sizes(const Doc& doc, std::string_view source) {
  const bool listed = !doc["rackSizes"].is_null();
  if (listed && !(doc["racks"].is_null() && doc["nodesPerRack"].is_null())) {
    throw InvalidInput(place(source, doc["rackSizes"].line()) +
                       ": give either rackSizes, or racks and nodesPerRack");
  }
  std::vector<size_t> sizes =
      listed ? from_doc<std::vector<size_t>>(doc["rackSizes"])
             : std::vector<size_t>(doc["racks"].integer(2), doc["nodesPerRack"].integer(4));
  size_t total = 0;
  for (const size_t size : sizes) total += size;
  if (total > kMaxNodes)
    throw InvalidInput("{}: {} nodes are more than the limit of {}", source, total, kMaxNodes);
  return sizes;
}

void build_nodes(const Doc& doc, std::string_view source, ClusterDescription& description) {
  const std::string model =
      gpu_product_label(doc["gpuModel"].is_null() ? "NVIDIA-H100-80GB-HBM3" : doc["gpuModel"].text());
  const bool cliques = doc["cliques"].boolean(gpu_architecture(model).starts_with("gb"));
  const int64_t gpus = doc["gpusPerNode"].integer(cliques ? 4 : 8);
  const Doc tiers = doc["tiers"].is_null() ? Doc::array({Doc::object()}) : doc["tiers"];
  for (const Doc& tier : tiers.items())
    description.oversubscription.push_back(tier["oversubscription"].number(1));

  std::vector<Node> nodes;
  size_t rack = 0;
  for (const size_t size : rack_sizes(doc, source)) {
    Node like;
    Strings above;
    size_t index = rack;
    for (size_t tier = 0; tier < tiers.items().size(); ++tier) {
      index /= tiers.items()[tier]["children"].integer(tier == 0 ? 1 : 4);
      above.push_back(fmt::format("{}-{:02}", kTierNames.at(tier), index + 1));
      if (doc["topologyLabels"].boolean(true))
        like.labels[fmt::format("network.topology.nvidia.com/{}", kTierNames.at(tier))] = above.back();
    }
    like.labels["rack"] = fmt::format("rack-{:02}", ++rack);
    if (gpus > 0) {
      like.labels[kGpuPresentLabel] = "true";
      like.labels[kGpuProductLabel] = model;
      like.labels[kGpuCountLabel] = std::to_string(gpus);
      like.resources[kGpuResource] = gpus;
      like.network_gbps = description.nic_gbps * description.rails.value_or(static_cast<int>(gpus));
      if (cliques) like.labels[kCliqueLabel] = fmt::format("51300000-0000-4000-8000-{:012}.1", rack);
    }
    for (size_t i = 0; i < size; ++i) {
      Node& node = nodes.emplace_back(like);
      node.name = fmt::format("node-{:03}", nodes.size());
      interpret_labels(node);
      description.switches.push_back(above);
    }
  }
  description.inventory = Cluster(std::move(nodes));
  if (!doc.has("cabling")) return;
  std::vector<int> racks;
  for (const size_t size : rack_sizes(doc, source))
    racks.resize(racks.size() + size, racks.empty() ? 0 : racks.back() + 1);
  const int rails = description.rails.value_or(std::max(1, static_cast<int>(gpus)));
  with_context(source, [&] {
    description.cabling.emplace(doc["cabling"], std::move(racks), rails, description.nic_gbps,
                                description.seed);
  });
  description.cabling->describe(description.inventory);
}

/// One fault for each node that the entry lists. Throws InvalidInput with the cause alone.
void plant(const Doc& entry, ClusterDescription& description) {
  if (entry.has("cable") && !description.cabling) throw InvalidInput("a fault of a cable needs a cabling");
  if (entry.has("cable")) return description.cabling->plant(entry, description.inventory);
  Fault fault{.kind = from_doc<FaultKind>(entry["kind"]),
              .switch_name = entry["switch"].text(),
              .device = static_cast<int>(entry["device"].integer()),
              .factor = entry["factor"].number(0.5),
              .chance = entry["chance"].number(1),
              .min_group_size = static_cast<size_t>(entry["minGroupSize"].integer(1)),
              .after = from_doc<Duration>(entry["after"])};
  const int gpus = std::max(1, description.inventory.nodes()[0].gpus_fitted.value_or(1));
  const bool on_rail = fault.kind == FaultKind::kSlowNic || fault.kind == FaultKind::kSwappedRails ||
                       fault.kind == FaultKind::kSlowRailLeaf;
  if (const int devices = on_rail ? description.rails.value_or(gpus) : gpus; fault.device >= devices) {
    throw InvalidInput("there is no device {}: a node has {}, counted from 0", fault.device,
                       count_of(devices, on_rail ? "rail" : "GPU"));
  }
  if (entry["node"].is_null()) {
    const bool leaf_only = fault.kind == FaultKind::kSlowRailLeaf;
    if (std::ranges::none_of(description.switches, [&](const Strings& above) {
          return leaf_only ? above[0] == fault.switch_name : contains(above, fault.switch_name);
        })) {
      throw InvalidInput("there is no {} '{}'; the leaves are {} to {}", leaf_only ? "leaf" : "switch",
                         fault.switch_name, description.switches.front()[0], description.switches.back()[0]);
    }
    description.faults.push_back(fault);
    return;
  }
  const Strings names = expand_hostlist(entry["node"].text());
  if (fault.kind == FaultKind::kBadPair && (names.size() != 2 || names[0] == names[1]))
    throw InvalidInput("a bad pair is two nodes, such as node-[001,005]");
  for (const std::string& name : names) {
    Node* node = description.inventory.find(name);
    if (node == nullptr) {
      throw InvalidInput("there is no node '{}'; the nodes are node-001 to {}", name,
                         description.inventory.nodes().back().name);
    }
    fault.node = name;
    if (fault.kind == FaultKind::kBadPair) {
      if (name == names[1]) continue;
      fault.partner = names[1];
    }
    description.faults.push_back(fault);
    if (fault.kind == FaultKind::kMissingGpu && fault.after == Duration::zero() && node->gpus > 0)
      node->resources[kGpuResource] = --*node->gpus;
  }
}

}  // namespace

ClusterDescription read_description(std::string_view text, std::string_view source) {
  ClusterDescription description;
  Doc doc = Doc::object();
  if (names_simulated_cluster(text)) {
    const std::vector<Doc> documents = parse_documents(text, source);
    if (documents.size() != 1) throw InvalidInput("{}: a {} must be the file's only document", source, kKind);
    doc = documents[0];
    validate(doc, description_schema(), source);
  } else if (!trim(text).empty()) {
    description.inventory = read_inventory(text, source);
    for (const Node& node : description.inventory.nodes()) description.switches.push_back(node.switches);
    return description;
  }
  description.seed = doc["seed"].integer(1);
  description.rails = from_doc<std::optional<int>>(doc["rails"]);
  description.nic_gbps = doc["nicGBps"].number(description.nic_gbps);
  description.noise = doc["noise"].number(description.noise);
  description.node_spread = doc["nodeSpread"].number(description.node_spread);
  description.hiccups = doc["hiccups"].number();
  description.collisions = doc["collisions"].number();
  description.collision_factor = doc["collisionFactor"].number(description.collision_factor);
  build_nodes(doc, source, description);
  for (const Doc& entry : doc["faults"].items()) {
    with_context(fmt::format("{}: faults", place(source, entry.line())), [&] { plant(entry, description); });
  }
  return description;
}

bool names_simulated_cluster(std::string_view text) {
  for (size_t at = text.find(kKind); at != std::string_view::npos; at = text.find(kKind, at + 1)) {
    const std::string_view before = text.substr(0, at);
    const std::string_view key = before.substr(0, before.find_last_not_of(" \t\n:'\"") + 1);
    if (key.ends_with("kind") && !contains(key.substr(key.rfind('\n') + 1), "#")) return true;
  }
  return false;
}

}  // namespace muster::sim
