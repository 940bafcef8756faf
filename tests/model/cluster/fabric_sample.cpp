#include "model/cluster/fabric_sample.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "model/cluster/topology/cabling.h"

namespace muster::test {

FabricSample FabricSample::rail_optimised(int units, int rails) {
  FabricSample fabric;
  for (int leaf = 0; leaf < units * rails; ++leaf) {
    const std::string name = fmt::format("leaf{}", leaf + 1);
    for (int host = 1; host <= 4; ++host)
      fabric.cable(fmt::format("n{} mlx5_{}", leaf / rails * 4 + host, leaf % rails), name);
    fabric.cable(name, "spine1").cable(name, "spine2");
  }
  return fabric;
}

FabricSample& FabricSample::cable(const std::string& a, const std::string& b, const std::string& rate) {
  cables_.push_back({plug_into(a), plug_into(b), rate});
  return *this;
}

FabricSample& FabricSample::set_rate(const std::string& a, const std::string& b, const std::string& rate) {
  for (Cable& cable : cables_) {
    if (devices_[cable.near.device] == a && devices_[cable.far.device] == b) cable.rate = rate;
  }
  std::erase_if(cables_, [](const Cable& cable) { return cable.rate.empty(); });
  return *this;
}

FabricSample::End FabricSample::plug_into(const std::string& description) {
  const size_t device = std::ranges::find(devices_, description) - devices_.begin();
  if (device == devices_.size()) devices_.push_back(description);
  ports_used_.resize(devices_.size());
  return {device, ++ports_used_[device]};
}

bool FabricSample::is_switch(size_t device) const {
  return std::ranges::any_of(Strings{"leaf", "spine", "core", "MF0"},
                             [&](const std::string& start) { return devices_[device].starts_with(start); });
}

std::vector<FabricSample::Cable> FabricSample::cables_of(size_t device) const {
  std::vector<Cable> own;
  for (const Cable& cable : cables_) {
    if (cable.near.device == device) own.push_back(cable);
    if (cable.far.device == device) own.push_back({cable.far, cable.near, cable.rate});
  }
  return own;
}

std::string FabricSample::ibnetdiscover() const {
  const auto id = [&](size_t device) {
    return fmt::format("\"{}-{:016x}\"", is_switch(device) ? "S" : "H", device + 1);
  };
  std::string text = "#\n# Topology file: generated on Thu Jan  1 00:00:00 2026\n#\n";
  for (size_t i = 0; i < devices_.size(); ++i) {
    text +=
        fmt::format("\nvendid=0x2c9\n{}guid=0x{:x}\n{}\t64 {}\t\t# \"{}\"\n", is_switch(i) ? "switch" : "ca",
                    i + 1, is_switch(i) ? "Switch" : "Ca", id(i), devices_[i]);
    for (const auto& [near, far, rate] : cables_of(i)) {
      text += fmt::format("[{}]{}\t{}[{}]\t\t# {}\"{}\" lid {} {}\n", near.port,
                          is_switch(i) ? "" : "(ab12) ", id(far.device), far.port,
                          is_switch(i) ? "" : "lid 9 lmc 0 ", devices_[far.device], far.device + 1, rate);
    }
  }
  return text;
}

std::string FabricSample::ports() const {
  const auto end = [&](const End& at) {
    return fmt::format("{} {:5} {:2} 0x{:016x}", is_switch(at.device) ? "SW" : "CA", at.device + 1, at.port,
                       at.device + 1);
  };
  std::string text;
  for (size_t i = 0; i < devices_.size(); ++i) {
    for (const auto& [near, far, rate] : cables_of(i)) {
      text += fmt::format("{} {} {} - {} ( '{}' - '{}' )\n", end(near), rate.substr(0, 2), rate.substr(2),
                          end(far), devices_[i], devices_[far.device]);
    }
    if (is_switch(i)) text += fmt::format("{} 4x ???      '{}'\n", end({i, 64}), devices_[i]);
  }
  return text;
}

std::string FabricSample::iblinkinfo(bool one_line) const {
  const auto guid = [](size_t device) { return fmt::format("0x{:016x}", device + 1); };
  std::string text;
  for (size_t i = 0; i < devices_.size(); ++i) {
    if (!one_line)
      text +=
          is_switch(i) ? fmt::format("Switch: {} {}:\n", guid(i), devices_[i]) : "CA: " + devices_[i] + ":\n";
    const std::string lead = one_line       ? fmt::format("{} \"{:>30}\"", guid(i), devices_[i])
                             : is_switch(i) ? ""
                                            : guid(i);
    for (const auto& [near, far, rate] : cables_of(i)) {
      text += fmt::format(
          "{} {:6} {:4}[  ] ==( {}X {:12} Gbps Active/  LinkUp)==>  {} {:6} {:4}[  ] \"{}\" ( )\n", lead,
          i + 1, near.port, rate[0], topology::lane_rate(rate.substr(2)), one_line ? guid(far.device) : "",
          far.device + 1, far.port, devices_[far.device]);
    }
    if (is_switch(i))
      text +=
          fmt::format("{} {:6}   64[  ] ==(          Down/ Polling)==>      [  ] \"\" ( )\n", lead, i + 1);
  }
  return text;
}

Strings flaws_in(const topology::Graph& graph) {
  Strings flaws;
  for (const topology::Flaw& flaw : topology::review(graph).flaws)
    flaws.push_back(flaw.name + " " + flaw.reason);
  return flaws;
}

Strings paths_in(const Cluster& cluster) {
  std::map<std::string, Strings> nodes;
  for (const Node& node : cluster.nodes()) nodes[join(node.switches, "/")].push_back(node.name);
  Strings paths;
  for (const auto& [path, names] : nodes) paths.push_back(path + ": " + compress_hostlist(names));
  return paths;
}

}  // namespace muster::test
