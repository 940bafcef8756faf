#include "cli/place_inputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/hostlist.h"
#include "cli/cluster_flags.h"
#include "cli/conviction_sources.h"
#include "cli/layout_flags.h"
#include "cli/topology_flags.h"
#include "clients/kube/object.h"
#include "clients/slurm/topologies.h"
#include "formats/doc/parse.h"
#include "model/cluster/kubernetes_nodes.h"
#include "model/groups/roster.h"
#include "model/scheduling/gate_contract.h"
#include "operator/gate/live_cluster.h"

namespace muster::cli {
namespace {

std::vector<Doc> objects_in_file(const std::string& path) {
  return objects_in(parse_documents(read_text_file(path), input_name(path)));
}

Labels annotations_of_flags(const Arguments& arguments) {
  Labels annotations;
  for (const auto& [flag, key] : {std::pair("--require", scheduling::kRequiredAnnotation),
                                  {"--prefer", scheduling::kPreferredAnnotation},
                                  {"--pack", scheduling::kPackGroupsAnnotation},
                                  {"--rank-order", kRankOrderAnnotation}}) {
    if (arguments.has(flag)) annotations[key] = join(arguments.all(flag), ",");
  }
  return annotations;
}

/// The nodes of a partition, or of the default one, as `described` has them or else as Slurm does.
Cluster slurm_partition(std::string partition, const Cluster& described, Strings& busy) {
  const slurm::Client client;
  const slurm::NodeTable table = slurm::list_nodes(client);
  if (partition.empty()) partition = table.default_partition;
  if (!contains(table.partitions(), partition))
    throw InvalidInput("--partition: Slurm has none named '{}'; {}", partition,
                       suggest(partition, table.partitions()));
  const slurm::Topologies topologies(client);
  std::vector<Node> nodes;
  for (const auto& [name, info] : table.nodes) {
    if (!contains(info.partitions, partition)) continue;
    Node& node =
        nodes.emplace_back(described.find(name) != nullptr ? *described.find(name) : Node{.name = name});
    if (node.not_ready.empty()) node.not_ready = info.obstacle();
    if (node.not_ready.empty()) node.not_ready = topologies.obstacle(partition, name);
    // A node that is powered down is started for the job.
    if (info.state != "idle" && info.state != "idle~") busy.push_back(name);
  }
  for (const slurm::Reservation& reservation : slurm::list_reservations(client)) {
    if (reservation.active) busy.insert(busy.end(), reservation.nodes.begin(), reservation.nodes.end());
  }
  return slurm::complete_nodes(Cluster(std::move(nodes)), table, topologies);
}

}  // namespace

PlaceInputs::PlaceInputs(const Arguments& arguments) : arguments_(arguments) {
  if (arguments.has("file") == arguments.has("--nodes"))
    throw InvalidInput("place needs either a workload's FILE or --nodes N");
  if (!arguments.has("file")) return;
  source_ = input_name(arguments.value("file"));
  objects_ = objects_in_file(arguments.value("file"));
  if (!arguments.has("--previous")) return;
  const std::vector<Doc> earlier = objects_in_file(arguments.value("--previous"));
  const Doc* before = placement::workload_object(earlier, input_name(arguments.value("--previous")));
  for (const Doc* object : {before, manifest()}) {
    if (object == nullptr || (*object)["kind"].text() != "PodCliqueSet")
      throw InvalidInput("--previous compares two versions of a PodCliqueSet");
  }
  placement::check_update(*before, *manifest(), source_);
}

const Doc* PlaceInputs::manifest() const {
  return arguments_.has("file") ? placement::workload_object(objects_, source_) : nullptr;
}

const kube::Client& PlaceInputs::client() {
  try {
    if (!client_) client_.emplace(kube::load_config(chosen_cluster(arguments_)));
  } catch (const InvalidInput& error) {
    throw InvalidInput("{}\nTo work from files, give --inventory and --topology", error.what());
  }
  return *client_;
}

const Cluster& PlaceInputs::cluster() {
  if (cluster_) return *cluster_;
  if (is_live() && !arguments_.has("--inventory"))
    return cluster_.emplace(
        read_cluster([&](const auto& visit) { client().for_each(kube::kNodes, {}, visit); }));
  topology::Graph graph = topology::merge(read_source_files(arguments_.all("--inventory")));
  warnings.insert(warnings.end(), graph.warnings.begin(), graph.warnings.end());
  for (const topology::Gpu& gpu : graph.gpus) {
    if (!gpu.problem.empty()) degraded_.insert(gpu.node);
  }
  if (is_on_slurm())
    return cluster_.emplace(slurm_partition(arguments_.value("--partition"), graph.cluster, busy_));
  if (graph.cluster.nodes().empty())
    throw InvalidInput("{} lists no node", join(arguments_.all("--inventory"), " and "));
  return cluster_.emplace(std::move(graph.cluster));
}

std::vector<placement::Topology> PlaceInputs::topologies() {
  std::vector<placement::Topology> found;
  const auto take = [&](const std::vector<Doc>& objects, const std::string& source) {
    for (const Doc& object : objects) {
      if (!placement::is_topology(object)) continue;
      placement::Topology topology = placement::read_topology(object, source);
      const auto same = std::ranges::find(found, topology.name, &placement::Topology::name);
      if (same != found.end() &&
          (same->levels != topology.levels || same->preferred_domain != topology.preferred_domain))
        throw InvalidInput("{}: a second, different topology is named '{}'", place(source, object.line()),
                           topology.name);
      if (same == found.end()) found.push_back(std::move(topology));
    }
  };
  take(objects_, source_);
  for (const std::string& path : arguments_.all("--topology")) {
    const std::vector<Doc> objects = objects_in_file(path);
    if (std::ranges::none_of(objects, placement::is_topology))
      throw InvalidInput("{} holds no ClusterTopology or ClusterTopologyBinding", input_name(path));
    take(objects, input_name(path));
  }
  return found.empty() && is_live() ? gate::list_topologies(client(), warnings) : found;
}

const std::vector<Doc>& PlaceInputs::running() {
  if (running_) return *running_;
  running_.emplace();
  for (const std::string& path : arguments_.all("--pods")) {
    for (Doc& object : objects_in_file(path)) {
      if (object["kind"].text() != "Pod" && object["kind"].text() != "PodGang")
        throw InvalidInput("{}: expected Pods, as `kubectl get pods -A -o json` prints",
                           place(input_name(path), object.line()));
      running_->push_back(std::move(object));
    }
  }
  if (!is_live() || arguments_.has("--pods")) return *running_;
  if (!arguments_.has("--audit"))
    return *running_ = client().list(kube::kPods, {.fields = kube::kOccupantFields});
  std::string ns = objects_.empty()
                       ? ""
                       : (manifest() != nullptr ? *manifest() : objects_[0])["metadata"]["namespace"].text();
  if (ns.empty()) ns = client().config().ns;
  *running_ = client().list(kube::kPods, {.ns = ns});
  if (const auto kind = client().discover("scheduler.grove.io/v1alpha1", "PodGang"))
    client().for_each(*kind, {.ns = ns}, [&](Doc gang) { running_->push_back(std::move(gang)); });
  return *running_;
}

placement::GangSpec PlaceInputs::workload() {
  placement::ReadContext reading{
      .source = source_,
      .topologies = topologies(),
      .fallback_topology = arguments_.value("--topology-name"),
      .annotations = annotations_of_flags(arguments_),
      .ns = client_ ? client_->config().ns : arguments_.value("--namespace", "default")};
  Strings asked;
  for (const char* flag : {"--require", "--prefer", "--pack"})
    std::ranges::copy(arguments_.all(flag), std::back_inserter(asked));
  const bool packs = !asked.empty();
  if (JobLayout layout = chosen_layout(arguments_); !layout.spec.is_null()) {
    if (!arguments_.has("--pack"))
      throw InvalidInput("say which of the job's groups to pack, as in --pack ep=clique");
    reading.layout = std::move(layout);
  }
  if (packs && reading.topologies.empty())
    reading.topologies = {placement::evident_topology(cluster(), join(asked, " "))};
  if (packs && reading.fallback_topology.empty() && reading.topologies.size() == 1)
    reading.fallback_topology = reading.topologies[0].name;
  if (arguments_.has("--audit")) {
    if (is_live() && !arguments_.has("--pods")) reading.ns = client().config().ns;
    reading.running = &running();
  }
  if (arguments_.has("file")) return placement::read_workload(objects_, reading);
  return placement::whole_nodes(count_flag(arguments_, "--nodes").value_or(1),
                                count_flag(arguments_, "--gpus-per-node", 0).value_or(0), reading);
}

void PlaceInputs::avoid_convicted(placement::ClusterState& site) {
  // A live cluster has its own word. On Slurm that is a drain, which keeps the node out anyway.
  if (is_on_slurm()) return;
  const std::set<std::string> convicted = is_live()
                                              ? handoff::held_nodes(held_by_operators(client(), warnings))
                                              : history::convicted_nodes(stored_convictions(warnings));
  Strings avoided;
  for (const std::string& node : convicted) {
    if (site.index_of(node) < 0) continue;
    site.avoid(node, placement::kConvictedWords);
    avoided.push_back(node);
  }
  if (!avoided.empty())
    warnings.push_back(fmt::format("avoiding {}, convicted in earlier runs (--ignore-convictions)",
                                   compress_hostlist(avoided)));
}

placement::ClusterState PlaceInputs::site() {
  cluster();
  placement::ClusterState site(*std::exchange(cluster_, std::nullopt));
  if (arguments_.has("--audit")) return site;
  std::set<kube::Key> counted;
  for (const std::vector<Doc>* objects : {&running(), &std::as_const(objects_)}) {
    for (const Doc& pod : *objects) {
      const std::string node = pod["spec"]["nodeName"].text();
      if (pod["kind"].text() == "Pod" && !node.empty() &&
          counted.insert({placement::namespace_of(pod), kube::key_of(pod).name}).second)
        site.occupy(pod, node);
    }
  }
  Strings unknown;
  for (const std::string& node : expand_hostlist(join(arguments_.all("--exclude"), ","))) {
    site.avoid(node, "excluded");
    if (site.index_of(node) < 0) unknown.push_back(node);
  }
  if (!unknown.empty()) warnings.push_back("--exclude: there is no " + compress_hostlist(unknown));
  for (const std::string& node : degraded_) site.avoid(node, placement::kDegradedWords);
  for (const std::string& node : busy_) site.avoid(node, "not idle");
  if (!arguments_.has("--ignore-convictions")) avoid_convicted(site);
  return site;
}

}  // namespace muster::cli
