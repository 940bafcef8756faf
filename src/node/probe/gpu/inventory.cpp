#include "node/probe/gpu/inventory.h"

#include <fmt/core.h>

#include <algorithm>

#include "node/probe/gpu/gpu.h"
#include "node/probe/gpu/nvml.h"
#include "node/probe/link_rates.h"

namespace muster::probe {
namespace {

std::string clique_of(const nvml::Api& api, nvml::Handle gpu) {
  const nvml::FabricHealth fabric = nvml::fabric_of(api, gpu);
  if (fabric.state != nvml::kFabricCompleted || fabric.status != nvml::kSuccess) return "";
  // NVLink within one node also completes, with a UUID of zeros.
  if (std::ranges::all_of(fabric.cluster_uuid, [](unsigned char byte) { return byte == 0; })) return "";
  return fmt::format("{}.{}", nvml::uuid_text(fabric.cluster_uuid), fabric.clique_id);
}

void read_use(const nvml::Api& api, nvml::Handle gpu, const nvml::Memory& memory, GpuFacts& facts) {
  unsigned processes = 0;
  if (api.processes(gpu, &processes, nullptr) == nvml::kInsufficientSize)
    facts.processes = std::max(processes, 1U);
  // Where the GPU's memory is a NUMA node, as on GB200, the kernel's file cache counts as used.
  unsigned numa_node = 0;
  if (api.numa_node == nullptr || api.numa_node(gpu, &numa_node) != nvml::kSuccess)
    facts.used_bytes = memory.used;
  if (facts.processes > 0) {
    facts.busy = fmt::format("another process is using it, with {} MiB", memory.used >> 20);
  } else if (facts.used_bytes > memory.total / 50) {
    // A container may not see the processes of others, but it sees their memory. An idle GPU shows a
    // few MiB, and one that drives a display some hundreds.
    facts.busy = fmt::format("{} MiB of its memory are in use", memory.used >> 20);
  }
}

std::optional<GpuFacts> facts_of(const nvml::Api& api, unsigned index) {
  GpuFacts facts{.index = static_cast<int>(index)};
  nvml::Handle gpu = nullptr;
  nvml::PciInfo pci{};
  nvml::Memory memory;
  nvml::Result result = api.by_index(index, &gpu);
  if (result == nvml::kSuccess) result = api.pci(gpu, &pci);
  // GPUs that share the host's memory do not support this one.
  facts.lost = result == nvml::kGpuIsLost ||
               (result == nvml::kSuccess && api.memory(gpu, &memory) == nvml::kGpuIsLost);
  if (facts.lost) return facts;
  // Such as a GPU that belongs to another job's cgroup.
  if (result != nvml::kSuccess) return std::nullopt;

  const auto text = [&](auto* query) {
    std::array<char, nvml::kTextSize> buffer{};
    return std::string(query(gpu, buffer.data(), nvml::kTextSize) == nvml::kSuccess ? buffer.data()
                                                                                    : "unknown");
  };
  facts.pci = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
  facts.uuid = text(api.uuid);
  facts.serial = text(api.serial);
  facts.name = text(api.name);
  facts.memory_bytes = memory.total;
  read_use(api, gpu, memory, facts);
  facts.clique = clique_of(api, gpu);
  return facts;
}

}  // namespace

GpuInventory take_inventory() {
  try {
    static const nvml::Api api;
    std::array<char, nvml::kTextSize> driver{};
    unsigned count = 0;
    api.check(api.driver_version(driver.data(), nvml::kTextSize));
    api.check(api.count(&count));
    GpuInventory inventory{.driver = driver.data()};
    for (unsigned index = 0; index < count; ++index) {
      if (std::optional<GpuFacts> facts = facts_of(api, index)) inventory.gpus.push_back(std::move(*facts));
    }
    return inventory;
  } catch (const Failure& failure) {
    return {.problem = failure.what()};
  }
}

void print_survey() {
  const GpuInventory inventory = take_inventory();
  if (!inventory.problem.empty()) print_line("# " + one_line(inventory.problem));
  int count = 0;
  double pcie = 0;
  for (const GpuFacts& gpu : inventory.gpus) {
    if (gpu.lost) {
      print_line(fmt::format("# gpu{} has fallen off the bus", gpu.index));
      continue;
    }
    ++count;
    pcie = std::max(pcie, pcie_rate("/sys", gpu.pci));
    print_line(fmt::format("# muster gpu index={} pci={} uuid={} serial={} memoryMiB={} busy={:d}{} name={}",
                           gpu.index, gpu.pci, gpu.uuid, gpu.serial, gpu.memory_bytes >> 20,
                           !gpu.busy.empty(), gpu.clique.empty() ? "" : " clique=" + gpu.clique,
                           one_line(gpu.name)));
  }
  if (const double network = network_rate("/sys"); network > 0 || pcie > 0)
    print_line(fmt::format("# muster links networkGBps={:g} pcieGBps={:g}", network, pcie));
  print_line(fmt::format("# muster survey driver={} gpus={}",
                         inventory.driver.empty() ? "none" : inventory.driver, count));
}

}  // namespace muster::probe
