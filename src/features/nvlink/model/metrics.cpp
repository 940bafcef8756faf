#include "features/nvlink/model/metrics.h"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <functional>

#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/wiring.h"

namespace muster::nvlink {
namespace {

using fmt::to_string;
using MetricLabels = std::vector<prometheus::ClientMetric::Label>;

class Exposition {
 public:
  explicit Exposition(const Snapshot& snapshot) : snapshot_(snapshot) {}

  void family(const std::string& name, const std::string& help) {
    using enum prometheus::MetricType;
    families_.push_back({name, help, name.ends_with("_total") ? Counter : Gauge});
  }

  void sample(MetricLabels labels, double value) {
    families_.back().metric.push_back({.label = std::move(labels), .counter = {value}, .gauge = {value}});
  }

  void for_domains(const std::string& name, const std::string& help,
                   const std::function<void(const NvlinkDomain&)>& write) {
    family(name, help);
    for (const NvlinkDomain& domain : snapshot_.domains) write(domain);
  }

  /// A value that is not known has no series.
  void for_gpus(const std::string& name, const std::string& help,
                const std::function<std::optional<double>(const DomainGpu&)>& value_of) {
    for_domains(name, help, [&](const NvlinkDomain& domain) {
      for (const DomainGpu& gpu : domain.gpus) {
        const std::optional<double> value = value_of(gpu);
        if (!value) continue;
        sample({{"domain", domain.name},
                {"host", gpu.host},
                {"gpu", to_string(gpu.index)},
                {"uuid", gpu.uuid},
                {"slot", to_string(gpu.slot)}},
               *value);
      }
    });
  }

  void for_switches(const std::string& name, const std::string& help,
                    const std::function<double(const NvlinkDomain&, int)>& value_of) {
    for_domains(name, help, [&](const NvlinkDomain& domain) {
      for (int id = 0; id < domain.switches; ++id) {
        sample({{"domain", domain.name}, {"switch", to_string(id)}, {"host", switch_tray(domain, id)}},
               value_of(domain, id));
      }
    });
  }

  void ports(const NvlinkDomain& domain) {
    for (const SwitchPort& port : ports_of(domain)) {
      const DomainGpu& gpu = domain.gpus[port.gpu];
      sample({{"domain", domain.name},
              {"switch", to_string(port.switch_id)},
              {"port", to_string(port.number)},
              {"host", gpu.host},
              {"gpu", to_string(gpu.index)},
              {"link", to_string(port.link)}},
             port.up ? 1 : 0);
    }
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  const Snapshot& snapshot_;
  std::vector<prometheus::MetricFamily> families_;
};

void expose_domains(Exposition& out) {
  out.for_domains(
      "nvlink_domain_info", "An NVLink domain. The model of one of real GPUs is observed.",
      [&](const NvlinkDomain& domain) {
        out.sample({{"domain", domain.name}, {"cluster_uuid", domain.uuid}, {"model", domain.model}}, 1);
      });
  out.for_domains("nvlink_partition_gpus", "GPUs in the partition.", [&](const NvlinkDomain& domain) {
    for (const Partition& partition : domain.partitions) {
      out.sample({{"domain", domain.name},
                  {"partition_id", to_string(partition.id)},
                  {"name", partition.name},
                  {"default", to_string(partition.id == kDefaultPartition)}},
                 static_cast<double>(std::ranges::count(domain.gpus, partition.id, &DomainGpu::partition)));
    }
  });
  out.for_domains("nvlink_domain_unassigned_gpus", "GPUs in no partition.", [&](const NvlinkDomain& domain) {
    out.sample({{"domain", domain.name}}, counts_of(domain).gpus_in_no_partition);
  });
  out.for_domains("nvlink_domain_drifted_gpus", "GPUs that are not as the partitions were last declared.",
                  [&](const NvlinkDomain& domain) {
                    if (domain.declared)
                      out.sample({{"domain", domain.name}}, *counts_of(domain).drifted_gpus);
                  });
}

void expose_gpus(Exposition& out) {
  using Value = std::optional<double>;
  out.for_gpus("nvlink_gpu_partition_id", "The GPU's partition; 0 for none.",
               [](const DomainGpu& gpu) { return gpu.partition; });
  out.for_gpus("nvlink_gpu_clique_id", "The clique that the GPU reports.",
               [](const DomainGpu& gpu) { return gpu.clique; });
  out.for_gpus("nvlink_gpu_reset_pending", "1 while the GPU needs a reset to report its partition's clique.",
               [](const DomainGpu& gpu) { return gpu.reset_pending ? 1 : 0; });
  out.for_gpus("nvlink_gpu_links", "NVLinks that the GPU has.",
               [](const DomainGpu& gpu) { return gpu.links; });
  out.for_gpus("nvlink_gpu_active_links", "NVLinks that are up.", [](const DomainGpu& gpu) {
    return gpu.links && gpu.health != Health::kUnknown ? Value(gpu.active_links()) : Value();
  });
  out.for_gpus("nvlink_gpu_healthy", "0 if the GPU is degraded or cut off; absent while it cannot be read.",
               [](const DomainGpu& gpu) {
                 return gpu.health == Health::kUnknown ? Value() : Value(gpu.is_faulty() ? 0 : 1);
               });
  out.for_gpus("nvlink_gpu_tx_bytes_total", "Bytes sent over NVLink.",
               [](const DomainGpu& gpu) { return gpu.sent_bytes; });
  out.for_gpus("nvlink_gpu_rx_bytes_total", "Bytes received over NVLink.",
               [](const DomainGpu& gpu) { return gpu.received_bytes; });
  out.for_gpus("nvlink_gpu_busy_seconds_total", "Time spent in collectives, in a modelled domain.",
               [](const DomainGpu& gpu) { return gpu.busy_seconds; });
}

void expose_switches(Exposition& out) {
  const auto bytes = [](const NvlinkDomain& domain, int id) {
    return static_cast<double>(domain.switch_bytes.at(id));
  };
  out.for_switches("nvswitch_ports", "Ports of the chip that lead to a GPU.",
                   [](const NvlinkDomain& domain, int /*id*/) { return ports_per_switch(domain); });
  out.for_switches("nvswitch_ports_up", "Those of them that are up.", ports_up);
  out.for_switches("nvswitch_tx_bytes_total", "Bytes that the chip sent.", bytes);
  out.for_switches("nvswitch_rx_bytes_total", "Bytes that the chip received.", bytes);
  out.for_domains("nvswitch_port_up", "1 if the port is up. The host, GPU and link are at its other end.",
                  [&](const NvlinkDomain& domain) { out.ports(domain); });
}

void expose_observed_hosts(Exposition& out, const Snapshot& snapshot) {
  std::map<std::string, bool> readable;
  for (const LoneHost& host : snapshot.lone_hosts) readable[host.name] = false;
  for (const NvlinkDomain& domain : snapshot.domains) {
    if (!domain.is_observed()) continue;
    for (const DomainGpu& gpu : domain.gpus) readable[gpu.host] = gpu.health != Health::kUnknown;
  }
  out.family("nvlink_host_readable", "1 if the latest reading of an observed host worked.");
  for (const auto& [host, worked] : readable) out.sample({{"host", host}}, worked ? 1 : 0);
}

}  // namespace

std::string expose_metrics(const Snapshot& snapshot, const Verdicts& verdicts) {
  Exposition out(snapshot);
  expose_domains(out);
  expose_gpus(out);
  expose_switches(out);
  expose_observed_hosts(out, snapshot);
  out.family("muster_host_verdict", "What the latest certification of the host came to.");
  for (const auto& [host, verdict] : verdicts) out.sample({{"host", host}, {"result", verdict.result}}, 1);
  out.family("muster_host_verdict_timestamp_seconds", "When that was.");
  for (const auto& [host, verdict] : verdicts)
    out.sample({{"host", host}}, to_seconds(since_epoch(verdict.time)));
  return out.text();
}

}  // namespace muster::nvlink
