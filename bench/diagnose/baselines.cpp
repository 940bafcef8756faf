#include "baselines.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "backends/sim/job.h"

namespace muster::bench {
namespace {

struct Test {
  Strings nodes;
  bool nvlink = true;
};
using Tests = std::vector<Test>;

/// Runs tests on the simulator's model, and counts the rounds.
class Tester {
 public:
  explicit Tester(const std::string& description)
      : model_(sim::read_description(description, "bench")),
        margin_(1 - 4.5 * model_.description().noise),
        traffic_(model_.no_traffic()) {}

  const std::vector<Node>& nodes() const { return model_.description().inventory.nodes(); }
  const Node& node(const std::string& name) const { return *model_.description().inventory.find(name); }
  int rounds() const { return rounds_; }

  /// Tests that share a node cost further rounds.
  Tests failures(Tests tests) {
    Tests failed;
    for (; !tests.empty(); ++rounds_) {
      std::set<std::string> busy;
      std::erase_if(tests, [&](const Test& test) {
        if (std::ranges::any_of(test.nodes, [&](const std::string& name) { return busy.contains(name); }))
          return false;
        busy.insert(test.nodes.begin(), test.nodes.end());
        if (!passes(test)) failed.push_back(test);
        return true;
      });
    }
    return failed;
  }

 private:
  bool passes(const Test& test) {
    const auto request = std::make_shared<sim::JobRequest>(
        sim::read_request({.words = {"all_reduce_perf", "-b", "16G", "-e", "16G"},
                           .env = {{"NCCL_MNNVL_ENABLE", test.nvlink ? "1" : "0"}, {"NCCL_ALGO", "Ring"}},
                           .ranks_per_node = nodes()[0].gpus.value()}));
    sim::SimJob job(model_, fmt::format("{}/{}", rounds_, test.nodes[0]), test.nodes, request, {});
    // With no other traffic, so that oversubscription is never held against it.
    for (const auto& [link, amount] : job.route().links) traffic_[link] += amount;
    const bool ends = job.settle(traffic_).has_value();
    for (const auto& [link, amount] : job.route().links) traffic_[link] = 0;
    if (!ends || !job.end().status.ok()) return false;
    const auto reader = make_output_reader(OutputFormat::kNcclTests);
    reader->feed(job.output());
    return reader->finish().sweep.bus_bandwidth_gbps.at(0) >=
           margin_ * model_.healthy_bandwidth(job.route(), *request);
  }

  sim::Model model_;
  double margin_;
  sim::Traffic traffic_;
  int rounds_ = 0;
};

/// Each suspect beside a node that is in none of the `failed` tests, from its own clique if it has one.
Answer confirm(Tester& tester, const Tests& failed) {
  std::map<std::string, bool> suspects;
  for (const Test& test : failed) {
    for (const std::string& name : test.nodes) suspects.emplace(name, test.nvlink);
  }
  std::map<std::string, Strings> sound;
  for (const Node& node : tester.nodes()) {
    if (!suspects.contains(node.name)) sound[node.clique].push_back(node.name);
  }
  Answer answer;
  Tests retests;
  for (const auto& [name, nvlink] : suspects) {
    const Strings& partners = sound[tester.node(name).clique];
    if (partners.empty()) {
      answer.accused.insert(name);
    } else {
      retests.push_back({{name, partners[retests.size() % partners.size()]}, nvlink});
    }
  }
  for (const Test& test : tester.failures(retests)) answer.accused.insert(test.nodes[0]);
  answer.rounds = tester.rounds();
  return answer;
}

}  // namespace

Answer two_passes(const std::string& description, Random random) {
  Tester tester(description);
  Strings order;
  for (const Node& node : tester.nodes()) order.push_back(node.name);
  random.shuffle(order);
  Tests pairs;
  for (size_t i = 0; i + 1 < order.size(); i += 2) pairs.push_back({{order[i], order[i + 1]}});
  if (order.size() % 2 == 1) pairs.back().nodes.push_back(order.back());
  return confirm(tester, tester.failures(pairs));
}

Answer bisection(const std::string& description) {
  Tester tester(description);
  std::map<std::string, Strings> racks;
  for (const Node& node : tester.nodes()) racks[node.labels.at("rack")].push_back(node.name);
  Tests failed;
  std::set<std::string> failed_racks;
  for (const bool nvlink : {true, false}) {
    if (!nvlink && tester.nodes()[0].clique.empty()) continue;
    Tests screens;
    for (const auto& [rack, nodes] : racks) screens.push_back({nodes, nvlink});
    for (const Test& test : tester.failures(screens)) {
      if (failed_racks.insert(test.nodes[0]).second) failed.push_back(test);
    }
  }
  Test across;
  for (const auto& [rack, nodes] : racks) {
    if (!failed_racks.contains(nodes[0])) across.nodes.push_back(nodes[0]);
  }
  if (across.nodes.size() > 1 && !tester.failures({across}).empty()) failed.push_back(across);

  Tests smallest;
  while (!failed.empty()) {
    Tests halves;
    for (const Test& test : failed) {
      const auto middle = test.nodes.begin() + std::ssize(test.nodes) / 2;
      if (test.nodes.size() < 4) {
        smallest.push_back(test);
      } else {
        halves.push_back({{test.nodes.begin(), middle}, test.nvlink});
        halves.push_back({{middle, test.nodes.end()}, test.nvlink});
      }
    }
    failed = tester.failures(halves);
  }
  return confirm(tester, smallest);
}

}  // namespace muster::bench
