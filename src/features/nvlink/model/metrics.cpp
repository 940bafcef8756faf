#include "features/nvlink/model/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/wiring.h"

namespace muster::nvlink {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string text = std::string(name) + "=\"";
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

/// A hundred racks have 200,000 series, so they are written straight into the text, with each GPU's labels
/// worked out once. prometheus-cpp would first build every label of every series as two strings.
class Exposition {
 public:
  explicit Exposition(const Snapshot& snapshot) : snapshot_(snapshot) {
    for (const NvlinkDomain& domain : snapshot.domains) {
      for (const DomainGpu& gpu : domain.gpus) {
        gpu_labels_.push_back(fmt::format(R"({},{},gpu="{}",{},slot="{}")", label("domain", domain.name),
                                          label("host", gpu.host), gpu.index, label("uuid", gpu.uuid),
                                          gpu.slot));
      }
    }
  }

  void family(std::string_view name, std::string_view help) {
    name_ = name;
    fmt::format_to(fmt::appender(text_), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                   name.ends_with("_total") ? "counter" : "gauge");
  }

  void sample(std::string_view labels, double value) {
    fmt::format_to(fmt::appender(text_), "{}{{{}}} {}\n", name_, labels, value);
  }

  void for_domains(std::string_view name, std::string_view help,
                   const std::function<void(const NvlinkDomain&, const std::string& labels)>& write) {
    family(name, help);
    for (const NvlinkDomain& domain : snapshot_.domains) write(domain, label("domain", domain.name));
  }

  /// A value that is not known has no series.
  void for_gpus(std::string_view name, std::string_view help,
                const std::function<std::optional<double>(const DomainGpu&)>& value_of) {
    size_t next = 0;
    for_domains(name, help, [&](const NvlinkDomain& domain, const std::string& /*labels*/) {
      for (const DomainGpu& gpu : domain.gpus) {
        const std::string& labels = gpu_labels_[next++];
        if (const std::optional<double> value = value_of(gpu)) sample(labels, *value);
      }
    });
  }

  void for_switches(std::string_view name, std::string_view help,
                    const std::function<double(const NvlinkDomain&, int)>& value_of) {
    for_domains(name, help, [&](const NvlinkDomain& domain, const std::string& labels) {
      for (int id = 0; id < domain.switches; ++id) {
        sample(fmt::format(R"({},switch="{}",{})", labels, id, label("host", switch_tray(domain, id))),
               value_of(domain, id));
      }
    });
  }

  void ports(const NvlinkDomain& domain, const std::string& labels) {
    Strings ends;
    for (const DomainGpu& gpu : domain.gpus)
      ends.push_back(fmt::format(R"({},gpu="{}")", label("host", gpu.host), gpu.index));
    for (const SwitchPort& port : ports_of(domain)) {
      fmt::format_to(fmt::appender(text_), "{}{{{},switch=\"{}\",port=\"{}\",{},link=\"{}\"}} {:d}\n", name_,
                     labels, port.switch_id, port.number, ends[port.gpu], port.link, port.up);
    }
  }

  std::string text() const { return fmt::to_string(text_); }

 private:
  const Snapshot& snapshot_;
  Strings gpu_labels_;
  std::string_view name_;
  fmt::memory_buffer text_;
};

void expose_domains(Exposition& out) {
  out.for_domains(
      "nvlink_domain_info", "An NVLink domain. The model of one of real GPUs is observed.",
      [&](const NvlinkDomain& domain, const std::string& labels) {
        out.sample(join({labels, label("cluster_uuid", domain.uuid), label("model", domain.model)}, ","), 1);
      });
  out.for_domains(
      "nvlink_partition_gpus", "GPUs in the partition.",
      [&](const NvlinkDomain& domain, const std::string& labels) {
        for (const Partition& partition : domain.partitions) {
          out.sample(
              fmt::format(R"({},partition_id="{}",{},default="{}")", labels, partition.id,
                          label("name", partition.name), partition.id == kDefaultPartition),
              static_cast<double>(std::ranges::count(domain.gpus, partition.id, &DomainGpu::partition)));
        }
      });
  out.for_domains("nvlink_domain_unassigned_gpus", "GPUs in no partition.",
                  [&](const NvlinkDomain& domain, const std::string& labels) {
                    out.sample(labels, counts_of(domain).gpus_in_no_partition);
                  });
  out.for_domains("nvlink_domain_drifted_gpus", "GPUs that are not as the partitions were last declared.",
                  [&](const NvlinkDomain& domain, const std::string& labels) {
                    if (domain.declared) out.sample(labels, *counts_of(domain).drifted_gpus);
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
                  [&](const NvlinkDomain& domain, const std::string& labels) { out.ports(domain, labels); });
}

void expose_observed_hosts(Exposition& out, const Snapshot& snapshot) {
  std::map<std::string_view, bool> readable;
  for (const LoneHost& host : snapshot.lone_hosts) readable[host.name] = false;
  for (const NvlinkDomain& domain : snapshot.domains) {
    if (!domain.is_observed()) continue;
    for (const DomainGpu& gpu : domain.gpus) readable[gpu.host] = gpu.health != Health::kUnknown;
  }
  out.family("nvlink_host_readable", "1 if the latest reading of an observed host worked.");
  for (const auto& [host, worked] : readable) out.sample(label("host", host), worked ? 1 : 0);
}

}  // namespace

std::string expose_metrics(const Snapshot& snapshot, const Verdicts& verdicts) {
  Exposition out(snapshot);
  expose_domains(out);
  expose_gpus(out);
  expose_switches(out);
  expose_observed_hosts(out, snapshot);
  out.family("muster_host_verdict", "What the latest certification of the host came to.");
  for (const auto& [host, verdict] : verdicts)
    out.sample(label("host", host) + "," + label("result", verdict.result), 1);
  out.family("muster_host_verdict_timestamp_seconds", "When that was.");
  for (const auto& [host, verdict] : verdicts)
    out.sample(label("host", host), to_seconds(since_epoch(verdict.time)));
  return out.text();
}

}  // namespace muster::nvlink
