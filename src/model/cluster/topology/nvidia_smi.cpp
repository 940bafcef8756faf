#include "model/cluster/topology/nvidia_smi.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/random.h"
#include "logs/lines/line_splitter.h"
#include "logs/lines/scan.h"
#include "logs/node/smi_reader.h"
#include "model/cluster/labels.h"
#include "model/cluster/topology/cliques.h"
#include "model/cluster/topology/name_index.h"

namespace muster::topology {
namespace {

Gpu gpu_of(const GpuState& state, const std::string& host, size_t position) {
  const FabricState& fabric = state.fabric;
  Gpu gpu{.node = host, .device = state.device.empty() ? fmt::format("gpu{}", position) : state.device};
  if (!state.lost.empty() || (!fabric.reported && fabric.cluster_uuid.empty())) {
    gpu.fabric = "unknown";
    if (!state.lost.empty()) gpu.problem = "the driver cannot reach it: " + state.lost;
    return gpu;
  }
  if (fabric.has_joined()) gpu.clique = clique_name(fabric.cluster_uuid, fabric.clique_id.value_or(0));
  gpu.fabric = name_of(fabric_health(state));
  gpu.problem = join(fabric_problems(state), "; ");
  return gpu;
}

/// In a job's log only a name with a digit passes for pdsh's prefix, but here any can be one.
void take_any_host(Line& line) {
  std::string_view text = line.text;
  const std::string_view host = scan::take_while(text, scan::is_host_char);
  if (!line.host.empty() || host.empty() || !scan::take(text, ":") ||
      (!text.empty() && !scan::take(text, " ")))
    return;
  line.host = host;
  line.text = text;
  line.source = stable_hash(host);
}

/// By host. A later output of one host replaces an earlier one.
using Snapshots = std::map<std::string, GpuSnapshot>;

Snapshots read_snapshots(std::string_view text, std::string_view source) {
  static const RE2 bare_row(R"(\s*([0-9a-fA-F-]{36}|\[?N/A\]?)\s*,\s*(\d+|\[?N/A\]?)\s*)");
  Snapshots snapshots;
  Snapshots bare;
  std::vector<std::pair<std::string, SmiFailure>> failures;
  JobLog log;
  SmiReader reader(log, [&](GpuSnapshot&& snapshot) {
    // Each GPU of an excerpt comes by itself.
    GpuSnapshot& known = snapshots[snapshot.host];
    if (snapshot.host.empty() && (known.complete || known.attached_gpus))
      refuse_nameless(source, "nvidia-smi");
    if (snapshot.complete || known.gpus.empty())
      known = std::move(snapshot);
    else
      known.gpus.insert(known.gpus.end(), snapshot.gpus.begin(), snapshot.gpus.end());
  });
  LineSplitter splitter([&](Line& line) {
    take_any_host(line);
    // A rank, as `srun -l` gives, is no host.
    if (line.host.empty() && line.source != 0) refuse_nameless(source, "nvidia-smi");
    std::string uuid;
    std::string clique;
    if (const std::optional<SmiFailure> failure = smi_failure_in(line.text)) {
      failures.emplace_back(line.host, *failure);
    } else if (!reader.read(line) && RE2::FullMatch(line.text, bare_row, &uuid, &clique)) {
      GpuState& gpu = bare[std::string(line.host)].gpus.emplace_back();
      gpu.fabric.reported = true;
      set_gpu_field(gpu, "fabric.clusteruuid", uuid);
      set_gpu_field(gpu, "fabric.cliqueid", clique);
    }
  });
  splitter.feed(text);
  splitter.feed("\n");
  reader.conclude();
  snapshots.merge(bare);
  for (const auto& [host, failure] : failures) {
    std::vector<GpuState>& gpus = snapshots[host].gpus;
    if (!failure.lost_gpu) continue;
    GpuState& gpu = gpus.emplace_back();
    gpu.device = *failure.lost_gpu;
    gpu.lost = failure.message;
  }
  return snapshots;
}

}  // namespace

std::optional<Graph> read_nvidia_smi(std::string_view text, std::string_view source) {
  static const RE2 sign(
      R"(NVSMI LOG|<nvidia_smi_log|ClusterUUID\s+:|fabric\.(?:cl|st)|pci\.bus_id|driver_version *[,;\t]|)"
      R"((?m:(?:^|: )(?:[0-9a-fA-F-]{36}|\[?N/A\]?), *(?:\d+|\[?N/A\]?)[ \t]*$))",
      RE2::Latin1);
  if (!RE2::PartialMatch(text, sign)) return std::nullopt;
  const Snapshots snapshots = read_snapshots(text, source);
  if (snapshots.empty()) return std::nullopt;

  std::vector<Gpu> gpus;
  std::map<std::string, const GpuSnapshot*> by_host;
  Strings failures;
  for (const auto& [named, snapshot] : snapshots) {
    const std::string host = named.empty() ? host_of_file(source, "nvidia-smi") : named;
    with_context(source, [&] { check_node_name(host); });
    for (size_t i = 0; i < snapshot.gpus.size(); ++i) gpus.push_back(gpu_of(snapshot.gpus[i], host, i));
    if (snapshot.gpus.empty()) {
      failures.push_back(host);
      gpus.push_back({.node = host, .fabric = "unknown"});
    } else {
      by_host[host] = &snapshot;
    }
  }
  Graph graph = graph_of_gpus(std::move(gpus));
  for (const auto& [host, snapshot] : by_host) {
    if (snapshot->attached_gpus > std::ssize(snapshot->gpus)) {
      graph.warnings.push_back(fmt::format("{}: the output of {} shows {} of its {} GPUs", source, host,
                                           snapshot->gpus.size(), *snapshot->attached_gpus));
    }
    Node& node = *graph.cluster.find(host);
    if (!snapshot->gpus[0].model.empty())
      node.labels[kGpuProductLabel] = gpu_product_label(snapshot->gpus[0].model);
    if (snapshot->complete) node.labels[kGpuCountLabel] = std::to_string(snapshot->gpus.size());
    node.labels[kGpuPresentLabel] = "true";
    interpret_labels(node);
  }
  if (!failures.empty())
    graph.warnings.push_back(
        fmt::format("{}: nvidia-smi showed no GPU on {}", source, brief_hostlist(failures)));
  return graph;
}

}  // namespace muster::topology
