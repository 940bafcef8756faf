#include "features/topology_sync/slurm_file.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/enum_names.h"
#include "base/error.h"
#include "base/files.h"
#include "model/cluster/topology/cliques.h"
#include "model/cluster/topology/outline.h"
#include "model/cluster/topology/sources.h"

namespace muster::topology_sync {
namespace {

namespace fs = std::filesystem;
using topology::SlurmForm;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// A host that cannot be read now stays where it was.
void keep_unread_cliques(const std::string& old_text, topology::Graph& graph) {
  const std::set<std::string> unread = topology::unread_nodes(graph);
  if (unread.empty() || !old_text.starts_with(topology::kSlurmFileHeading)) return;
  const Cluster before = topology::read_source(old_text, "Slurm's topology file").cluster;
  for (const std::string& name : unread) {
    if (const Node* node = before.find(name)) graph.cluster.find(name)->clique = node->clique;
  }
}

class SlurmFollower final : public SyncTarget {
 public:
  explicit SlurmFollower(SlurmFileSettings settings) : settings_(std::move(settings)) {}

  std::string name() const override { return "slurm"; }

  Update follow(const Sources& sources) override {
    Update update;
    choose_file(update.warnings);
    topology::Graph graph = graph_for(sources, nodes_to_cover(sources), "Slurm", update.warnings);
    const std::string old_text = is_there(path_) ? read_file(path_) : "";
    keep_unread_cliques(old_text, graph);
    const topology::SlurmFile file = topology::write_slurm_file(graph, settings_.style);
    update.warnings.insert(update.warnings.end(), file.warnings.begin(), file.warnings.end());

    // The mark outlives a crash, or a slurmctld that is away, between the writing and the reading.
    const fs::path unread_mark = path_.parent_path() / ("." + path_.filename().string() + ".unread");
    if (file.text != old_text) {
      protect(old_text, file.text, update.warnings);
      if (settings_.client) replace_file(unread_mark, "");
      replace_file(path_, file.text);
      update.change =
          fmt::format("wrote {} ({}, {})", path_.string(), count_of(graph.cluster.nodes().size(), "node"),
                      count_of(topology::cliques_of(graph.cluster).size(), "clique"));
    }
    if (settings_.client && is_there(unread_mark)) {
      settings_.client->run({"scontrol", "reconfigure"});
      fs::remove(unread_mark);
      update.change += update.change.empty() ? "reconfigured" : ", and reconfigured";
    }
    return update;
  }

 private:
  /// Asked anew each time: a file for another plugin stops slurmctld.
  void choose_file(Strings& warnings) {
    path_ = settings_.path;
    SlurmForm& form = settings_.style.form;
    if (!settings_.client) {
      form = settings_.form.value_or(form);
    } else {
      std::map<std::string, std::string> config = settings_.client->config();
      const fs::path folder = fs::path(config["SLURM_CONF"]).parent_path();
      const bool reads_yaml = is_there(folder / "topology.yaml");
      const std::string& plugin = config["TopologyPlugin"];
      const std::optional<SlurmForm> read =
          reads_yaml ? SlurmForm::kYaml : enum_from<SlurmForm>(plugin.substr(plugin.find('/') + 1));
      const bool starts_yaml =
          settings_.form == SlurmForm::kYaml && !natural_less(config["SLURM_VERSION"], "25.05");
      if (!starts_yaml && (!read || (settings_.form && settings_.form != read))) {
        throw InvalidInput(
            "Slurm {} would not read this topology: it uses {}. Tree and block files need "
            "TopologyPlugin=topology/tree or "
            "topology/block (23.11) in slurm.conf, and topology.yaml needs 25.05",
            config["SLURM_VERSION"], reads_yaml ? "topology.yaml" : "TopologyPlugin=" + plugin);
      }
      form = starts_yaml ? SlurmForm::kYaml : *read;
      const fs::path own = folder / (form == SlurmForm::kYaml ? "topology.yaml" : "topology.conf");
      if (path_.empty()) path_ = own;
      if (fs::weakly_canonical(path_) != fs::weakly_canonical(own))
        warnings.push_back(fmt::format("slurmctld reads {}, and not {}", own.string(), path_.string()));
    }
    path_ = fs::weakly_canonical(fs::absolute(path_));
    for (const std::string& source : settings_.source_paths) {
      if (fs::weakly_canonical(fs::absolute(source)) == path_)
        throw InvalidInput("{} is the file that is written, and cannot be a source too; use a copy", source);
    }
  }

  /// Slurm runs no job on a node that a tree leaves out.
  Strings nodes_to_cover(const Sources& sources) const {
    if (settings_.client) return nodes_of_slurm(*settings_.client);
    Strings nodes;
    const topology::Graph graph = topology::merge(sources);
    for (const Node& node : graph.cluster.nodes()) nodes.push_back(node.name);
    return nodes;
  }

  /// Partitions name the topologies of topology.yaml, and slurmctld stops if one is gone.
  void protect(const std::string& old_text, const std::string& text, Strings& warnings) const {
    const bool is_yaml = settings_.style.form == SlurmForm::kYaml;
    if (old_text.starts_with(topology::kSlurmFileHeading) || trim(old_text).empty()) {
      if (is_yaml && contains(old_text, "- topology: block") && !contains(text, "- topology: block"))
        throw InvalidInput(
            "no node is in a clique, and partitions may depend on the block topology, so it stays");
      return;
    }
    if (is_yaml) {
      throw InvalidInput(
          "muster did not write {}, and partitions may name its topologies; once they name "
          "'tree' or 'block', move it "
          "away and give --format yaml",
          path_.string());
    }
    std::string backup = path_.string() + ".before-muster";
    for (int copy = 2; is_there(backup) && read_file(backup) != old_text; ++copy)
      backup = fmt::format("{}.before-muster-{}", path_.string(), copy);
    replace_file(backup, old_text);
    warnings.push_back(
        fmt::format("the earlier file is kept as {}; to keep its switches, give it as --inventory", backup));
  }

  SlurmFileSettings settings_;
  fs::path path_;
};

}  // namespace

Strings nodes_of_slurm(const slurm::Client& client) {
  return slurm::printed_hosts(client.run({"sinfo", "--all", "--noheader", "--Node", "--format=%N"}));
}

std::unique_ptr<SyncTarget> follow_in_slurm(SlurmFileSettings settings) {
  return std::make_unique<SlurmFollower>(std::move(settings));
}

}  // namespace muster::topology_sync
