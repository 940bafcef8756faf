#include "scenarios.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace muster::bench {
namespace {

/// The hardware faults of the InfiniteHBD trace (Shou et al., SIGCOMM 2025: 400 servers over 348 days) that a
/// collective could meet, counted by the simulated fault that is nearest. The trace gives no speeds.
void plant_as_traced(Setting& s) {
  constexpr auto kCounts = std::to_array<std::pair<int, std::string_view>>({
      {117, "crash"},      // double-bit errors, Xids, lost GPUs and other device errors
      {60, "slow-gpu"},    // narrow PCIe links, heat and fans
      {59, "dead-nic"},    // links down, lost NICs and GID errors
      {11, "slow-nic"},    // slow links
      {9, "hang"},         // nvidia-smi timing out
      {3, "slow-nvlink"},  // low peer-to-peer bandwidth
      {1, "wrong-data"},   // silent corruption
  });
  // On average this share of its servers was down.
  constexpr double kDown = 0.023;
  for (int node = 0; node < s.nodes(); ++node) {
    if (s.random.uniform() >= kDown) continue;
    int left = static_cast<int>(s.random.below(260));
    const auto* drawn =
        std::ranges::find_if(kCounts, [&](const auto& entry) { return (left -= entry.first) < 0; });
    s.on_node(std::string(drawn->second) + s.factor(0.3, 0.85));
  }
}

void use_cliques(Setting& s) {
  s.nodes_per_rack = 18;
  s.fields += "gpuModel: NVIDIA-GB200, ";
}

void plant_mixed(Setting& s, int among = 0) {
  s.on_node("slow-gpu" + s.factor(0.4, 0.85), among);
  s.on_node("slow-nic" + s.factor(0.4, 0.85), among);
  s.on_node("slow-nic" + s.factor(0.4, 0.85), among);
  s.on_node("crash", among);
  s.on_node("wrong-data", among);
}

void plant_many(Setting& s, int count) {
  for (int i = 0; i < count; ++i) s.on_node("slow-nic" + s.factor(0.5, 0.8));
}

}  // namespace

Setting::Setting(const std::string& scenario, int rack_count, uint64_t seed)
    : random(seed, fmt::format("{}/{}", scenario, rack_count)),
      racks(rack_count),
      seed_(random.next() >> 8) {}

std::string Setting::description() const {
  const std::string size = contains(fields, "rackSizes")
                               ? ""
                               : fmt::format("racks: {}, nodesPerRack: {}, ", racks, nodes_per_rack);
  return fmt::format(
      "{{kind: SimulatedCluster, seed: {}, {}{}tiers: {}, noise: {}, hiccups: {}, faults: [{}]}}", seed_,
      size, fields, tiers, noise, hiccups, join(faults_, ", "));
}

std::string Setting::factor(double least, double most) {
  return fmt::format(", factor: {:.3f}", least + (most - least) * random.uniform());
}

std::string Setting::unused_name(const char* format, int among) {
  while (true) {
    std::string name = fmt::format(fmt::runtime(format), random.below(among) + 1);
    if (planted.insert(name).second) return name;
  }
}

void Setting::on_node(const std::string& fault, int among) {
  faults_.push_back(
      fmt::format("{{node: {}, kind: {}}}", unused_name("node-{:03}", among > 0 ? among : nodes()), fault));
}

void Setting::on_pair(const std::string& fault) {
  const std::string first = unused_name("node-{:03}", nodes());
  faults_.push_back(
      fmt::format("{{node: '{},{}', kind: {}}}", first, unused_name("node-{:03}", nodes()), fault));
}

void Setting::on_switch(const std::string& fault, const std::string& tier) {
  const std::string name =
      tier == "leaf" ? unused_name("leaf-{:02}", racks) : unused_name("spine-{:02}", racks / 4);
  faults_.push_back(fmt::format("{{switch: {}, kind: {}}}", name, fault));
}

const std::vector<Scenario>& scenarios() {
  static const std::vector<Scenario> all = {
      {"healthy", "common", [](Setting&) {}},
      {"traced", "common", plant_as_traced},
      {"one-slow", "common", [](Setting& s) { s.on_node("slow-nic" + s.factor(0.3, 0.8)); }},
      {"mild", "common", [](Setting& s) { s.on_node("slow-nic" + s.factor(0.86, 0.9)); }},
      {"mixed", "common", [](Setting& s) { plant_mixed(s); }},
      {"tenth-bad", "common", [](Setting& s) { plant_many(s, s.nodes() / 10); }},
      {"uplink", "common", [](Setting& s) { s.on_switch("lossy-uplink" + s.factor(0.3, 0.8), "leaf"); }},
      {"cliques", "common",
       [](Setting& s) {
         use_cliques(s);
         s.on_node("slow-nvlink" + s.factor(0.6, 0.88));
         s.on_node("slow-nic" + s.factor(0.4, 0.8));
       }},
      {"noisy", "hard",
       [](Setting& s) {
         s.noise *= 2;
         plant_mixed(s);
       }},
      {"noisy-mild", "hard",
       [](Setting& s) {
         s.noise *= 2;
         s.on_node("slow-nic" + s.factor(0.85, 0.89));
       }},
      {"spine-uplink", "hard",
       [](Setting& s) {
         s.racks = std::max(s.racks, 12);
         s.on_switch("lossy-uplink" + s.factor(0.3, 0.8), "spine");
       }},
      {"uplinks", "hard",
       [](Setting& s) {
         const std::string fault = "lossy-uplink" + s.factor(0.3, 0.8);
         for (int i = 0; i < std::min(3, s.racks / 2); ++i) s.on_switch(fault, "leaf");
       }},
      {"weak-uplink", "hard",
       [](Setting& s) {
         s.tiers = "[{oversubscription: 2}, {children: 4, oversubscription: 3}]";
         s.options = "saturateUplinks: true";
         s.on_switch("weak-uplink" + s.factor(0.5, 0.75), "leaf");
       }},
      {"one-rack", "hard", [](Setting& s) { plant_mixed(s, s.nodes_per_rack); }},
      {"quarter-bad", "hard", [](Setting& s) { plant_many(s, s.nodes() / 4); }},
      {"needs-8", "hard", [](Setting& s) { s.on_node("slow-nic, minGroupSize: 8" + s.factor(0.4, 0.8)); }},
      {"needs-32", "hard", [](Setting& s) { s.on_node("slow-nic, minGroupSize: 32" + s.factor(0.4, 0.65)); }},
      {"rail-leaf", "hard", [](Setting& s) { s.on_switch("slow-rail-leaf" + s.factor(0.3, 0.8), "leaf"); }},
      {"hangs", "hard",
       [](Setting& s) {
         s.on_node("hang");
         s.on_node("no-launch");
       }},
      {"uneven", "hard",
       [](Setting& s) {
         Strings sizes;
         for (int rack = 0; rack < s.racks; ++rack) sizes.push_back(std::to_string(3 + s.random.below(24)));
         s.fields = fmt::format("rackSizes: [{}], ", join(sizes, ", "));
         plant_mixed(s, 3 * s.racks);
       }},
      {"no-labels", "hard",
       [](Setting& s) {
         s.fields = "topologyLabels: false, ";
         plant_mixed(s);
       }},
      {"bad-pair", "pair", [](Setting& s) { s.on_pair("bad-pair" + s.factor(0.3, 0.6)); }},
      {"flaky", "flaky",
       [](Setting& s) {
         s.options = "thorough: true";
         s.on_node("slow-nic, chance: 0.5" + s.factor(0.3, 0.8));
       }},
      {"flaky-crash", "flaky",
       [](Setting& s) {
         s.options = "thorough: true";
         s.on_node("crash, chance: 0.5");
       }},
  };
  return all;
}

}  // namespace muster::bench
