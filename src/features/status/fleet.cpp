#include "features/status/fleet.h"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "base/shell_words.h"
#include "features/explain/journal.h"
#include "logs/metrics.h"
#include "run/convictions/conviction_store.h"
#include "run/convictions/run_index.h"
#include "run/history/convictions.h"

namespace muster::status {
namespace {

struct PlacedNode : NodeStatus {
  history::NodePlace place;
};

/// Runs mostly list the same nodes in the same order, so the one after the last is tried first.
class NodeTable {
 public:
  PlacedNode& operator[](const std::string& name) {
    if (next_ == all.size() || all[next_].name != name) {
      next_ = index_.try_emplace(name, all.size()).first->second;
      if (next_ == all.size()) all.emplace_back().name = name;
    }
    return all[next_++];
  }

  std::vector<PlacedNode> all;

 private:
  std::unordered_map<std::string, size_t> index_;
  size_t next_ = 0;
};

/// Adds up the runs of one cluster, oldest first.
struct ClusterHistory {
  NodeTable nodes;
  history::Trends trends;
  size_t runs = 0;

  void add(history::RunRecord record) {
    ++runs;
    // A check is too light to prove a node, and its figures are in its own record.
    if (record.header.name == health::kCheckRun) return;
    trends.add(record);
    for (history::NodePlace& place : record.places) {
      PlacedNode& node = nodes[place.name];
      if (!place.switches.empty() || !place.clique.empty()) node.place = std::move(place);
    }
    for (const std::string& name : record.standing.passed) nodes[name].proven = record.header.started;
    add_slowest_figures(record);
  }

  void add_slowest_figures(const history::RunRecord& record) {
    std::map<Series, std::vector<std::pair<const std::string*, double>>> by_series;
    for (const auto& [trait, parts] : record.figures) {
      auto& figures = by_series[{trait.category, trait.metric, trait.nodes}];
      const ptrdiff_t earlier = std::ssize(figures);
      for (const auto& [part, value] : parts) figures.emplace_back(&part.node, value);
      std::inplace_merge(figures.begin(), figures.begin() + earlier, figures.end(),
                         [](const auto& a, const auto& b) { return *a.first < *b.first; });
    }
    for (const auto& [series, figures] : by_series) {
      double* worst = nullptr;
      for (size_t i = 0; i < figures.size(); ++i) {
        const auto& [node, value] = figures[i];
        if (i == 0 || *node != *figures[i - 1].first) {
          worst = &nodes[*node].figures[series].emplace_back(value);
        } else if (speed_ratio(series.metric, value, *worst) < 1) {
          *worst = value;
        }
      }
    }
  }

  void add(const health::NodeRecord& record) {
    NodeStatus& node = nodes[record.node];
    node.checked = record.checked;
    node.check = record.result;
    history::RunRecord loaded;
    for (const health::Sample& sample : record.samples) {
      for (const auto& [metric, value] : sample.figures) {
        node.figures[{health::kCheckCategory, metric}].push_back(value);
        loaded.figures[{.real_nodes = true,
                        .category = health::kCheckCategory,
                        .gpu_model = record.expected.gpu_model,
                        .metric = metric}][{record.node}] = value;
      }
      trends.add(std::exchange(loaded, {}));
    }
  }
};

/// By made_up_cluster. `latest` becomes that of the last run.
std::map<std::string, ClusterHistory> read_runs(const StateFolder& state, size_t most, std::string& latest,
                                                Strings& warnings) {
  std::map<std::string, ClusterHistory> clusters;
  const Strings ids = state.run_ids();
  for (const std::string& id : ids | std::views::drop(ids.size() - std::min(ids.size(), most))) {
    try {
      history::RunRecord record = load_record(state.folder_of(id));
      latest = record.made_up;
      clusters[latest].add(std::move(record));
    } catch (const InvalidInput& error) {
      warnings.emplace_back(error.what());
    }
  }
  return clusters;
}

void settle_states(NodeTable& nodes, const FleetStatus& fleet) {
  for (NodeStatus& node : nodes.all) {
    if (node.proven && fleet.time - *node.proven <= fleet.stale_after) node.state = NodeState::kProven;
  }
  for (const history::Slowdown& slowdown : fleet.slowdowns) {
    if (!slowdown.part.node.empty()) nodes[slowdown.part.node].state = NodeState::kDrifting;
  }
  for (const Conviction& conviction : fleet.convictions) {
    if (conviction.is_of_node()) nodes[conviction.name].state = NodeState::kConvicted;
  }
}

void list_nodes(std::vector<PlacedNode> nodes, FleetStatus& fleet) {
  std::ranges::sort(nodes, natural_less, &NodeStatus::name);
  std::vector<Node> places;
  places.reserve(nodes.size());
  for (PlacedNode& node : nodes) {
    places.push_back({.name = node.name,
                      .clique = std::move(node.place.clique),
                      .switches = std::move(node.place.switches)});
    fleet.nodes.push_back(std::move(node));
  }
  fleet.cluster = Cluster(std::move(places));
}

}  // namespace

Strings FleetStatus::nodes_in(NodeState state) const {
  Strings names;
  for (const NodeStatus& node : nodes) {
    if (node.state == state) names.push_back(node.name);
  }
  return names;
}

FleetStatus read_fleet(const StateFolder& state, const StatusRequest& request) {
  FleetStatus fleet{.time = current_time(), .stale_after = request.stale_after};
  std::string latest;
  std::map<std::string, ClusterHistory> clusters =
      read_runs(state, request.most_runs, latest, fleet.warnings);
  for (const health::NodeRecord& record : health::read_records(state, fleet.warnings))
    clusters[""].add(record);
  const Doc suspects = explain::suspected_hosts(state.path(), "", fleet.warnings);
  for (const Doc& host : suspects.items())
    clusters[""].nodes[host["name"].text()].suspected_in = host["jobs"].items().size();
  history::Convictions all = ConvictionStore(state).read(fleet.warnings);
  std::erase_if(all, [](const Conviction& one) { return one.ended || !one.convicted; });
  all.insert(all.end(), request.held.begin(), request.held.end());

  const std::string chosen =
      clusters.contains("") || std::ranges::any_of(all, &Conviction::is_real) ? "" : latest;
  for (const Conviction& one : all) {
    const auto is_listed = [&](const Conviction& other) {
      return other.same_charge(one) && (one.device.empty() || other.device == one.device);
    };
    if (one.made_up == chosen && std::ranges::none_of(fleet.convictions, is_listed))
      fleet.convictions.push_back(one);
  }
  ClusterHistory& cluster = clusters[chosen];
  fleet.made_up = !chosen.empty();
  fleet.runs = cluster.runs;
  fleet.slowdowns = cluster.trends.slowdowns(request.tolerance);
  std::erase_if(fleet.slowdowns, [&](const history::Slowdown& one) {
    return std::ranges::count(fleet.convictions, one.part.node, &Conviction::name) > 0;
  });
  settle_states(cluster.nodes, fleet);
  list_nodes(std::move(cluster.nodes.all), fleet);
  return fleet;
}

std::string release_command(const Conviction& conviction) {
  return conviction.category == health::kCheckCategory ? "muster check"
                                                       : shell_quote({"muster", "retest", conviction.name});
}

}  // namespace muster::status
