// Small random clusters and gangs, solved by trying every assignment. The rules are written out again here,
// on the plain description of each case, and share no code with the solver.

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "base/random.h"
#include "features/placement/placement.h"
#include "model/cluster/labels.h"

namespace muster::placement {
namespace {

constexpr int kTrialLevels = 3;
const std::vector<TopologyLevel> kTrialTopology = {
    {"block", "block"}, {"rack", "rack"}, {"host", kHostnameLabel}};

struct TrialNode {
  /// By level. "-" stands for a missing label.
  Strings labels;
  int gpus = 0;
  int cpus = 0;
  bool tainted = false;
};

struct TrialRole {
  int gpus = 0;
  int cpus = 0;
  bool tolerant = false;
  /// Its pods share no domain of that level with those of role `shunned`; -1 for no anti-affinity.
  int apart_level = -1;
  int shunned = 0;
};

struct TrialGroup {
  std::vector<int> pods;
  /// From 1; 0 for none.
  int required = 0;
  int preferred = 0;
  bool exclusive = false;
};

class Trial {
 public:
  explicit Trial(uint64_t seed) : random_(seed) {
    for (int count = between(2, 6); count > 0; --count) {
      nodes_.push_back({{label("b", 2), label("r", 2), "n" + std::to_string(nodes_.size())},
                        between(0, 4),
                        between(2, 6),
                        one_in(8)});
    }
    for (int count = between(1, 3); count > 0; --count)
      roles_.push_back(
          {between(0, 2), between(1, 2), one_in(2), one_in(6) ? between(1, 2) : -1, between(0, count - 1)});
    for (int count = between(2, 6); count > 0; --count)
      role_of_.push_back(static_cast<int>(random_.below(roles_.size())));
    pinned_.assign(role_of_.size(), -1);
    if (one_in(5)) pinned_[random_.below(pinned_.size())] = static_cast<int>(random_.below(nodes_.size()));
    // Each kind divides the pods in its own way, so groups nest and cross.
    for (int kind = between(1, 3); kind > 0; --kind) {
      std::vector<TrialGroup> groups(between(1, 3));
      for (int pod = 0; pod < std::ssize(role_of_); ++pod)
        groups[random_.below(groups.size())].pods.push_back(pod);
      const int required = one_in(2) ? between(1, kTrialLevels) : 0;
      const bool exclusive = kind == 1 && required > 0 && one_in(4);
      for (TrialGroup& group : groups) {
        if (!group.pods.empty())
          groups_.push_back({group.pods, required, between(0, kTrialLevels), exclusive});
      }
    }
  }

  Placement solve() const {
    std::vector<Node> nodes;
    for (const TrialNode& drawn : nodes_) {
      Node& node = nodes.emplace_back(Node{.name = drawn.labels.back()});
      for (int level = 0; level < kTrialLevels; ++level) {
        if (drawn.labels[level] != "-") node.labels[kTrialTopology[level].key] = drawn.labels[level];
      }
      node.allocatable = {{"cpu", std::to_string(drawn.cpus)}, {kGpuResource, std::to_string(drawn.gpus)}};
      if (drawn.tainted) node.taints = {{"reserved", "", "NoSchedule"}};
    }
    ClusterState site{Cluster(nodes)};
    GangSpec workload{.name = "trial", .topology = {"topology", kTrialTopology}};
    for (const TrialRole& role : roles_) workload.needs.push_back(read_pod_needs(spec_of(role)));
    for (size_t pod = 0; pod < role_of_.size(); ++pod) {
      const std::string role = std::to_string(role_of_[pod]);
      const std::string node = pinned_[pod] < 0 ? "" : nodes[pinned_[pod]].name;
      workload.pods.push_back({.name = "p" + std::to_string(pod),
                               .labels = {{"role", role}},
                               .needs = static_cast<size_t>(role_of_[pod]),
                               .node = node});
      const Doc metadata = Doc::object({{"labels", Doc::object({{"role", role}})}});
      site.occupy(Doc::object({{"metadata", metadata}, {"spec", spec_of(roles_[role_of_[pod]])}}), node);
    }
    workload.rank_remaining_pods();
    for (const TrialGroup& group : groups_) {
      const GroupId id{
          workload.add_kind("kind" + std::to_string(workload.tree.kinds.size()), "", {{"", group.pods}}), 0};
      if (group.required > 0)
        workload.constraints.push_back(
            {.group = id, .level = kTrialTopology[group.required - 1], .exclusive = group.exclusive});
      if (group.preferred > 0)
        workload.constraints.push_back({id, kTrialTopology[group.preferred - 1], false});
    }
    return place_gang(workload, site);
  }

  void for_each_valid(const std::function<void(const std::vector<int>&)>& visit) const {
    std::vector<int> nodes = pinned_;
    const std::function<void(size_t)> from = [&](size_t pod) {
      if (pod == nodes.size()) return keeps_required(nodes) ? visit(nodes) : void();
      if (pinned_[pod] >= 0) return from(pod + 1);
      for (nodes[pod] = 0; nodes[pod] < std::ssize(nodes_); ++nodes[pod]) {
        if (may_stand(pod, nodes)) from(pod + 1);
      }
      nodes[pod] = -1;
    };
    from(0);
  }

  /// For each group with a preference, how many levels short of it the placement stays.
  std::vector<int> shortfalls(const std::vector<int>& nodes) const {
    std::vector<int> levels;
    for (const TrialGroup& group : groups_) {
      int depth = group.preferred;
      while (depth > 0 && !lies_together(group, nodes, depth)) --depth;
      if (group.preferred > 0) levels.push_back(group.preferred - depth);
    }
    return levels;
  }

  /// The solver leaves it to the audit where a running pod stands.
  bool pins_a_pod() const { return std::ranges::max(pinned_) >= 0; }

 private:
  int between(int least, int most) { return least + static_cast<int>(random_.below(most - least + 1)); }
  bool one_in(int count) { return random_.below(count) == 0; }
  std::string label(const std::string& prefix, int values) {
    return !one_in(10) ? prefix + std::to_string(between(1, values)) : one_in(2) ? "-" : "";
  }

  static Doc spec_of(const TrialRole& role) {
    const Doc requests = Doc::object({{"cpu", role.cpus}, {kGpuResource, role.gpus}});
    Doc spec = Doc::object(
        {{"containers", Doc::array({Doc::object({{"resources", Doc::object({{"requests", requests}})}})})}});
    if (role.tolerant) spec.add("tolerations", Doc::array({Doc::object({{"operator", "Exists"}})}));
    if (role.apart_level < 0) return spec;
    const Doc selector = Doc::object({{"matchLabels", Doc::object({{"role", role.shunned}})}});
    const Doc term =
        Doc::object({{"topologyKey", kTrialTopology[role.apart_level].key}, {"labelSelector", selector}});
    const Doc terms = Doc::object({{"requiredDuringSchedulingIgnoredDuringExecution", Doc::array({term})}});
    spec.add("affinity", Doc::object({{"podAntiAffinity", terms}}));
    return spec;
  }

  bool repels(size_t pod, size_t other, const std::vector<int>& nodes) const {
    const TrialRole& role = roles_[role_of_[pod]];
    if (role.apart_level < 0 || role.shunned != role_of_[other]) return false;
    const std::string& zone = nodes_[nodes[pod]].labels[role.apart_level];
    return zone != "-" && zone == nodes_[nodes[other]].labels[role.apart_level];
  }

  bool may_stand(size_t pod, const std::vector<int>& nodes) const {
    const TrialNode& node = nodes_[nodes[pod]];
    const TrialRole& role = roles_[role_of_[pod]];
    int gpus = 0;
    int cpus = 0;
    for (size_t other = 0; other < nodes.size(); ++other) {
      if (nodes[other] < 0) continue;
      if (other != pod && (repels(pod, other, nodes) || repels(other, pod, nodes))) return false;
      gpus += nodes[other] == nodes[pod] ? roles_[role_of_[other]].gpus : 0;
      cpus += nodes[other] == nodes[pod] ? roles_[role_of_[other]].cpus : 0;
    }
    return (role.gpus == 0 || gpus <= node.gpus) && cpus <= node.cpus && (role.tolerant || !node.tainted);
  }

  std::string_view value_at(int node, int level) const {
    const std::string& value = nodes_[node].labels[level];
    return value == "-" ? std::string_view() : value;
  }

  /// A label at `depth` or narrower says so, and every broader one agrees.
  bool are_together(int a, int b, int depth) const {
    for (int level = 0; level < kTrialLevels && value_at(a, level) == value_at(b, level); ++level) {
      if (level + 1 >= depth && !value_at(a, level).empty()) return true;
    }
    return false;
  }

  bool lies_together(const TrialGroup& group, const std::vector<int>& nodes, int depth) const {
    return std::ranges::all_of(
        group.pods, [&](int pod) { return are_together(nodes[pod], nodes[group.pods[0]], depth); });
  }

  bool keeps_required(const std::vector<int>& nodes) const {
    for (const TrialGroup& group : groups_) {
      if (group.required == 0) continue;
      const auto unlabelled = [&](int pod) {
        return pinned_[pod] < 0 && value_at(nodes[pod], group.required - 1).empty();
      };
      if (std::ranges::any_of(group.pods, unlabelled) || !lies_together(group, nodes, group.required))
        return false;
      for (const TrialGroup& other : groups_) {
        if (&other != &group && other.exclusive && group.exclusive &&
            are_together(nodes[group.pods[0]], nodes[other.pods[0]], group.required))
          return false;
      }
    }
    return true;
  }

  Random random_;
  std::vector<TrialNode> nodes_;
  std::vector<TrialRole> roles_;
  std::vector<int> role_of_;
  std::vector<int> pinned_;
  std::vector<TrialGroup> groups_;
};

TEST(BruteForce, AgreesOnFeasibilityAndOnPreferencesMet) {
  int refused = 0;
  int missed = 0;
  int flawless = 0;
  for (uint64_t seed = 1; seed <= 2000; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Trial trial(seed);
    const Placement placed = trial.solve();
    ASSERT_TRUE(placed.exhaustive);
    if (!placed.refusal.empty()) {
      trial.for_each_valid([&](const auto&) { FAIL() << "a placement exists, but: " << placed.refusal; });
      ASSERT_FALSE(testing::Test::HasFailure());
      ASSERT_EQ(std::ranges::count(placed.nodes, ""), std::ssize(placed.nodes));
      ++refused;
      continue;
    }
    std::vector<int> chosen;
    for (const std::string& node : placed.nodes) chosen.push_back(std::stoi(node.substr(1)));
    const std::vector<int> own = trial.shortfalls(chosen);
    bool valid = false;
    ptrdiff_t most_met = 0;
    bool bettered = false;
    trial.for_each_valid([&](const std::vector<int>& nodes) {
      const std::vector<int> other = trial.shortfalls(nodes);
      valid |= nodes == chosen;
      most_met = std::max(most_met, std::ranges::count(other, 0));
      bettered |= other != own && std::ranges::equal(other, own, std::less_equal());
    });
    ASSERT_TRUE(valid);
    ASSERT_EQ(std::ranges::count(own, 0), most_met);
    ASSERT_FALSE(bettered) << "a missed preference was widened further than it had to be";
    const auto unsatisfied = std::ranges::count(placed.judgements, false, &Judgement::satisfied);
    if (!trial.pins_a_pod()) {
      ASSERT_EQ(unsatisfied, std::ssize(own) - most_met);
    }
    ++(most_met < std::ssize(own) ? missed : flawless);
  }
  // The cases are worth something only if each outcome is common.
  EXPECT_GT(std::min({refused, missed, flawless}), 200) << refused << " " << missed << " " << flawless;
}

}  // namespace
}  // namespace muster::placement
