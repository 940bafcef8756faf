#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "cli/cluster_flags.h"
#include "cli/fabric_flags.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "cli/topology_flags.h"
#include "cli/topology_sync.h"
#include "cli/topology_text.h"
#include "clients/kube/client.h"
#include "clients/slurm/topologies.h"
#include "features/placement/emit/hypernodes.h"
#include "features/topology_sync/feed.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "formats/doc/yaml_writer.h"
#include "model/cluster/topology/json.h"
#include "model/cluster/topology/label_writer.h"
#include "model/cluster/topology/slurm_writer.h"
#include "model/cluster/topology/sources.h"
#include "run/plan/cables/cable_findings.h"
#include "run/plan/cables/part_names.h"

namespace muster::cli {
namespace {

topology::Source read_backend(const Arguments& arguments) {
  if (chosen_backend(arguments).on_slurm()) {
    const slurm::Client client;
    const slurm::NodeTable table = slurm::list_nodes(client);
    Strings names;
    names.reserve(table.nodes.size());
    for (const auto& [name, node] : table.nodes) names.push_back(name);
    return {
        "Slurm",
        {.cluster = slurm::complete_nodes(topology::cluster_of(names), table, slurm::Topologies(client))}};
  }
  const kube::Client client(kube::load_config(chosen_cluster(arguments)));
  return {"Kubernetes", topology::read_source(to_json(Doc::array(client.list(kube::kNodes))), "Kubernetes")};
}

topology::Graph chosen_graph(const Arguments& arguments) {
  std::vector<topology::Source> sources = hosts_as_source(arguments);
  if (arguments.has("--backend")) sources.push_back(read_backend(arguments));
  for (topology::Source& file : read_source_files(source_paths(arguments)))
    sources.push_back(std::move(file));
  if (arguments.has("--fabric")) {
    const nvlink::ControllerEndpoint controller = chosen_fabric(arguments);
    sources.push_back(
        {controller.address, topology_sync::graph_of_fabric(nvlink::Client(controller).snapshot())});
  }
  if (sources.empty()) throw InvalidInput("name a source: --inventory FILE, --backend NAME or --fabric ADDR");
  return topology::merge(std::move(sources));
}

void add_review(Doc& doc, const topology::GraphReview& review) {
  doc.add("findings", to_doc(review.flaws));
  doc.add("warnings", to_doc(review.warnings));
}

/// With two readings of the port counters, also the cables whose errors grew between them.
topology::GraphReview review_with_counters(const topology::Graph& graph) {
  topology::GraphReview review = topology::review(graph);
  if (graph.counter_readings < 2) return review;
  const Cluster cluster = topology::whole_cluster(graph);
  const cables::CableSite site(cluster);
  const Conclusion found = cables::judge_cables(cables::CableReview(site, {{}, {}}), "").conclusion;
  for (const Finding& one : found.findings) {
    if (one.reason == Reason::kLinkErrors || one.reason == Reason::kLinkDown)
      review.flaws.push_back(
          {"cable", cables::port_name(one), std::string(name_of(one.reason)), one.message, one.peer});
  }
  review.warnings.insert(review.warnings.end(), found.warnings.begin(), found.warnings.end());
  return review;
}

int show_topology(const Arguments& arguments) {
  const topology::Graph graph = chosen_graph(arguments);
  const topology::GraphReview review = review_with_counters(graph);
  if (wants_json(arguments)) {
    Doc doc = topology::graph_to_doc(graph);
    add_review(doc, review);
    print_json(doc);
  } else {
    const bool colour = takes_colour(STDOUT_FILENO);
    print_result(topology_as_text(graph, colour) + review_as_text(review, colour));
  }
  return kExitPassed;
}

int check_topology(const Arguments& arguments) {
  const topology::Graph graph = chosen_graph(arguments);
  const topology::GraphReview review = review_with_counters(graph);
  const size_t links =
      std::ranges::count_if(graph.links, [](const topology::Link& link) { return link.width > 0; }) +
      (graph.links.size() > graph.neighbours.size() ? graph.neighbours.size() : 0);
  const size_t gpus =
      std::ranges::count_if(graph.gpus, [](const topology::Gpu& gpu) { return gpu.fabric != "unknown"; });
  const Outcome outcome = !review.flaws.empty() ? Outcome::kFailed
                          : links + gpus > 0    ? Outcome::kPassed
                                                : Outcome::kCouldNotTest;
  if (wants_json(arguments)) {
    Doc doc = Doc::object({{"result", name_of(outcome)}, {"linksChecked", links}, {"gpusChecked", gpus}});
    add_review(doc, review);
    print_json(doc);
  } else {
    const std::string scope =
        outcome == Outcome::kCouldNotTest
            ? "no source gives a link's rate or a GPU's fabric state"
            : fmt::format("{} and {} checked", count_of(links, "link"), count_of(gpus, "GPU"));
    print_result(fmt::format("{}: {}\n{}", name_of(outcome), scope,
                             review_as_text(review, takes_colour(STDOUT_FILENO))));
  }
  return exit_status_of(outcome);
}

void print_labels(const topology::Graph& graph, bool as_json) {
  const std::map<std::string, Doc> wanted = topology::wanted_labels(graph);
  Doc items = Doc::array();
  for (const Node& node : graph.cluster.nodes()) {
    Labels labels;
    for (const auto& [key, value] : wanted.at(node.name).members()) {
      if (!value.is_null()) labels[key] = value.text();
    }
    if (labels.empty()) continue;
    const Doc metadata = Doc::object({{"name", node.name}, {"labels", to_doc(labels)}});
    items.push(Doc::object({{"apiVersion", "v1"}, {"kind", "Node"}, {"metadata", metadata}}));
  }
  if (items.items().empty())
    throw InvalidInput("no node has a clique or a switch, so there are no labels to write");
  if (as_json) return print_json(Doc::object({{"apiVersion", "v1"}, {"kind", "List"}, {"items", items}}));
  print_result(topology::label_commands(graph));
}

void print_hypernodes(const topology::Graph& graph, const Arguments& arguments) {
  placement::Topology levels = placement::evident_topology(graph.cluster);
  if (const std::string path = arguments.value("--topology"); !path.empty()) {
    const std::vector<Doc> given = objects_in(parse_documents(read_text_file(path), input_name(path)));
    if (std::ranges::count_if(given, placement::is_topology) != 1)
      throw InvalidInput("{} must hold one ClusterTopology", input_name(path));
    levels = placement::read_topology(*std::ranges::find_if(given, placement::is_topology), input_name(path));
  }
  const std::vector<Doc> objects = placement::hypernodes(graph.cluster, levels);
  if (wants_json(arguments))
    return print_json(Doc::object({{"apiVersion", "v1"}, {"kind", "List"}, {"items", Doc::array(objects)}}));
  for (const Doc& object : objects) print_result("---\n" + to_yaml(object));
}

int write_topology(const Arguments& arguments) {
  if (!arguments.has("--format"))
    throw InvalidInput("topology write needs --format tree, block, yaml, labels or hypernodes");
  const auto form = enum_from<topology::SlurmForm>(arguments.value("--format"));
  if (arguments.has("--topology") && arguments.value("--format") != "hypernodes")
    throw InvalidInput("--topology is for --format hypernodes");
  if (form && wants_json(arguments))
    throw InvalidInput("Slurm's files have no JSON form; see topology show -o json");
  topology::SlurmStyle style = chosen_slurm_style(arguments);
  const topology::Graph graph = chosen_graph(arguments);
  print_review(topology::review(graph));
  if (!form) {
    arguments.value("--format") == "labels" ? print_labels(graph, wants_json(arguments))
                                            : print_hypernodes(graph, arguments);
    return kExitPassed;
  }
  style.form = *form;
  const topology::SlurmFile file = topology::write_slurm_file(graph, style);
  print_review({.warnings = file.warnings});
  print_result(file.text);
  return kExitPassed;
}

struct TopologyVerb {
  std::string name;
  int (*run)(const Arguments&);
  /// The headings of the flags that it takes, beside those that all take.
  Strings groups;
};

constexpr const char* kReadingGroup = "show, check, write";
constexpr const char* kWritingGroup = "write, sync";
constexpr const char* kSyncGroup = "sync";
constexpr const char* kFabricGroup = "A partition controller as a source";
constexpr const char* kClusterGroup = "Kubernetes";

std::vector<TopologyVerb> topology_verbs() {
  return {{"show", show_topology, {kReadingGroup}},
          {"check", check_topology, {kReadingGroup}},
          {"write", write_topology, {kReadingGroup, kWritingGroup}},
          {"sync", sync_topology, {kWritingGroup, kSyncGroup}}};
}

std::vector<Parameter> topology_parameters() {
  const Strings verbs = each_of(topology_verbs(), &TopologyVerb::name);
  std::vector<Parameter> parameters = {
      value_flag("verb", "VERB", "What to do", verbs),
      list_flag("file", "FILE", "More sources, as for --inventory"),
      list_flag("--inventory", "FILE",
                "A source: Slurm's topology, ibnetdiscover, iblinkinfo, nvidia-smi, Kubernetes nodes, a host "
                "list"),
      value_flag("--hosts", "LIST", "Only these nodes, such as gpu[01-16]"), output_parameter()};
  append(parameters,
         grouped(kWritingGroup,
                 {value_flag("--format", "FORM", "What to write",
                             {"tree", "block", "yaml", "labels", "hypernodes"}),
                  value_flag("--topology", "FILE",
                             "For hypernodes: the ClusterTopology whose domains name the tiers")}));
  append(parameters, grouped(kWritingGroup, slurm_style_parameters()));
  append(parameters, grouped(kSyncGroup, sync_parameters()));
  append(parameters,
         grouped(kReadingGroup, {value_flag("--backend", "NAME", "A source: what a scheduler knows now",
                                            {"slurm", "kubernetes"})}));
  append(parameters, grouped(kFabricGroup, fabric_flags()));
  append(parameters, grouped(kClusterGroup, cluster_flags()));
  return parameters;
}

int run_topology(const Arguments& arguments) {
  const std::vector<TopologyVerb> verbs = topology_verbs();
  const TopologyVerb& verb = *std::ranges::find(verbs, arguments.value("verb", "show"), &TopologyVerb::name);
  for (const Parameter& parameter : topology_parameters()) {
    const std::string name = parameter.names.substr(parameter.names.rfind(',') + 1);
    const bool for_all = contains(Strings{Parameter().group, kFabricGroup, kClusterGroup}, parameter.group);
    if (arguments.has(name) && !for_all && !contains(verb.groups, parameter.group))
      throw InvalidInput("{} is not for topology {}, but for {}", name, verb.name, parameter.group);
  }
  return verb.run(arguments);
}

}  // namespace

Subcommand topology_command() {
  return {.name = "topology",
          .summary = "Show and check the cluster's topology, and hand it to Slurm or Kubernetes",
          .parameters = topology_parameters(),
          .run = run_topology,
          .examples =
              "  muster topology show --inventory /etc/slurm/topology.conf\n"
              "  ibnetdiscover | muster topology check -\n"
              "  muster topology write --format block --inventory cliques.txt --inventory fabric.txt\n"
              "  muster topology sync --fabric 127.0.0.1:9370 --to slurm"};
}

}  // namespace muster::cli
