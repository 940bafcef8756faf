#include "features/preflight/workflow.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "features/preflight/bundles.h"
#include "logs/metrics.h"
#include "model/cluster/labels.h"
#include "model/groups/crossings.h"
#include "run/plan/preflight/checks.h"
#include "run/plan/references.h"

namespace muster::preflight {
namespace {

/// All that tells one cohort's jobs from another's.
struct TestSpec {
  std::string kind;
  /// One of the probe's tests.
  std::string test;
  uint64_t bytes = 0;
  std::string threshold;
  /// On each node; 0 if that differs.
  size_t ranks = 0;
  std::string split;
  bool alone = false;

  auto operator<=>(const TestSpec&) const = default;
};

class WorkflowWriter {
 public:
  WorkflowWriter(const GroupMap& map, const Strings& names, const Cluster& cluster, const Cohort& base,
                 const PreflightSettings& settings)
      : tree_(map.tree), roster_(map.roster), names_(names), base_(base), settings_(settings) {
    for (size_t i = 0; i < names.size(); ++i) admit(i, cluster.find(names[i]));
    check_gpus(cluster);
  }

  WorkflowSpec write() {
    if (nodes_.empty()) return finish();
    add_node_checks();
    for (const GroupKind& kind : tree_.kinds) {
      if (kind.tested) add_groups(kind);
    }
    if (settings_.whole_gang)
      add_groups({.name = "gang", .groups = grid_groups(tree_.world_size, {{tree_.world_size, 1}})});
    // Whichever groups these turn out to be, each node's own link will carry them.
    const auto spans_gang = [&](const Check& check) { return check.nodes.size() == nodes_.size(); };
    if (std::ranges::any_of(tree_.kinds, &GroupKind::order_unknown) &&
        std::ranges::none_of(checks_, spans_gang)) {
      for (Strings& pair : ring_pairs(nodes_))
        checks_.push_back({CheckRole::kSample, kLinkCohort, std::move(pair)});
    }
    return finish();
  }

 private:
  bool on_gpus() const { return base_.workload.device != DeviceKind::kCpu; }
  bool uses_probe() const { return base_.workload.launch == LaunchKind::kProbe; }

  void admit(size_t index, const Node* node) {
    GangMember& member = roster_.members[index];
    present_.push_back(member.absent.empty() && !member.ranks.empty() && node->not_ready.empty());
    if (!member.absent.empty()) absent_[member.absent].push_back(member.name);
    if (!member.absent.empty() && !member.ranks.empty())
      known_.untested.push_back({names_[index], Reason::kNotReached, member.absent});
    if (node == nullptr) return;
    if (!node->not_ready.empty()) known_.untested.push_back({node->name, Reason::kNotReady, node->not_ready});
    member.clique = node->clique;
    if (!present_.back()) return;
    nodes_.push_back(node->name);
    alike_.nodes.push_back(node);
    alike_.gpus = std::max(alike_.gpus, node->gpus.value_or(0));
    fewest_ranks_ = std::min(fewest_ranks_, member.ranks.size());
    has_cliques_ = has_cliques_ || !node->clique.empty();
  }

  /// One node with too few GPUs has lost some. If all have too few, the job is not what it was taken for.
  void check_gpus(const Cluster& cluster) const {
    std::string shortage;
    for (size_t i = 0; i < names_.size() && on_gpus(); ++i) {
      if (!present_[i]) continue;
      const size_t ranks = roster_.members[i].ranks.size();
      const size_t gpus = cluster.find(names_[i])->gpus.value_or(ranks);
      if (gpus >= ranks) return;
      shortage = fmt::format("no node has a GPU for each of its ranks: {} has {} for {}", names_[i],
                             count_of(gpus, "GPU"), count_of(ranks, "rank"));
    }
    if (!shortage.empty()) throw CouldNotTest(shortage);
  }

  uint64_t bytes_for(const Traffic& traffic) const {
    // Enough to reach a link's full speed.
    const uint64_t bytes = traffic.bytes > 0 ? traffic.bytes : uint64_t{on_gpus() ? 256U : 1U} << 20;
    return settings_.max_bytes > 0 ? std::min(bytes, settings_.max_bytes) : bytes;
  }

  Strings probe_words(const TestSpec& spec) const {
    Strings words = {spec.test, "--device", on_gpus() ? "gpu" : "cpu"};
    const auto add = [&](const char* flag, std::string value) {
      words.insert(words.end(), {flag, std::move(value)});
    };
    if (on_gpus() && spec.ranks > 0) add("--gpus", std::to_string(spec.ranks));
    // A node by itself runs two ranks, or there would be nothing to send.
    if (!on_gpus() && spec.alone) add("--ranks-per-node", "2");
    if (!spec.split.empty()) add("--split", spec.split);
    if (spec.test == "gemm") return words;
    add("-b", format_bytes(spec.bytes));
    add("-e", format_bytes(spec.bytes));
    add("-n", on_gpus() ? "10" : "3");
    return words;
  }

  void aim_nccl_tests(const TestSpec& spec, Doc& variables) const {
    std::string program = variables["program"].text();
    std::string test = spec.test;
    std::ranges::replace(test, '-', '_');
    constexpr std::string_view kBaseTest = "all_reduce";
    if (const size_t at = program.rfind(kBaseTest); at != std::string::npos)
      program.replace(at, kBaseTest.size(), test);
    variables.set("program", program);
    variables.set("minBytes", format_bytes(spec.bytes));
    variables.set("maxBytes", format_bytes(spec.bytes));
    variables.set("numIterations", 10);
    variables.set("numCycles", 1);
  }

  /// Only a run on all of a node's GPUs is like what others have published.
  PublishedFigures references_of(const TestSpec& spec) const {
    if (!on_gpus() || alike_.nodes.empty()) return {};
    static const Catalog catalog = Catalog::load();
    const Node& first = *alike_.nodes[0];
    const auto is_like = [&](const Node* node) { return node->gpu_model == first.gpu_model; };
    const bool gemm = spec.test == "gemm";
    const bool takes_all = spec.split.empty() && (!uses_probe() || std::cmp_equal(spec.ranks, alike_.gpus));
    if (!std::ranges::all_of(alike_.nodes, is_like) || !(gemm || takes_all)) return {};
    const Doc definition = Doc::object({{"device", "gpu"},
                                        {"collective", spec.test},
                                        {"metrics", Doc::array({gemm ? kGemmFlops : kBusBandwidth})}});
    return references_for(
        catalog, definition,
        {.platform = platform_of(first), .gpu_architecture = gpu_architecture(first.gpu_model)}, alike_,
        detect_fabric(catalog.fabric_rules(), alike_.nodes));
  }

  size_t cohort_for(const TestSpec& spec) {
    const auto [found, is_new] = cohort_numbers_.try_emplace(spec, cohorts_.size());
    if (!is_new) return found->second;
    Cohort& cohort = cohorts_.emplace_back(base_);
    cohort.domains.clear();
    cohort.published = references_of(spec);
    cohort.thresholds.clear();
    if (!spec.threshold.empty()) cohort.thresholds[std::string(kBusBandwidth)] = spec.threshold;
    cohort.traffic = {spec.kind, spec.test, spec.bytes};
    // Several runs in a row must be able to hang within the budget. NCCL takes seconds to start, and a
    // launcher longer.
    cohort.timeout = settings_.budget / (!uses_probe() ? 2 : on_gpus() ? 3 : 6);
    if (uses_probe()) {
      cohort.workload.command = probe_words(spec);
    } else {
      aim_nccl_tests(spec, cohort.workload.variables);
    }
    return found->second;
  }

  void add_node_checks() {
    cohort_for({.kind = "links", .test = "all-reduce", .bytes = bytes_for({}), .ranks = fewest_ranks_});
    for (size_t i = 0; i < names_.size(); ++i) {
      if (!present_[i]) continue;
      const bool gemm = on_gpus() && uses_probe();
      const TestSpec spec{.kind = "nodes",
                          .test = gemm ? "gemm" : "all-reduce",
                          .bytes = gemm ? 0 : bytes_for({}),
                          .ranks = roster_.members[i].ranks.size(),
                          .alone = true};
      checks_.push_back({CheckRole::kNode, cohort_for(spec), {names_[i]}});
    }
  }

  void add_groups(const GroupKind& kind) {
    for (const Bundle& bundle : bundles_of(kind, roster_, present_)) {
      TestSpec spec{.test = std::string(name_of(bundle.traffic.collective)),
                    .bytes = bytes_for(bundle.traffic),
                    .threshold = bundle.traffic.threshold,
                    .alone = bundle.members.size() == 1};
      // A host's CPU ranks all share its one link, so one stands for them all.
      if (on_gpus() && uses_probe()) {
        const auto is_alike = [&](const std::vector<int>& seats) {
          return seats.size() == bundle.seats[0].size();
        };
        spec.ranks = std::ranges::all_of(bundle.seats, is_alike) ? bundle.seats[0].size() : 0;
        spec.split = bundle.split();
      }
      Strings nodes = each_of(bundle.members, [&](const int member) { return names_[member]; });
      // Kinds that coincide, as dp and edp can, are proven by one run.
      const auto [place, is_new] = planned_.try_emplace({spec, nodes}, checks_.size());
      spec.kind = kind.name;
      if (is_new) checks_.push_back({CheckRole::kGroup, cohort_for(spec), std::move(nodes)});
      Strings& groups = checks_[place->second].groups;
      groups.insert(groups.end(), bundle.groups.begin(), bundle.groups.end());
    }
  }

  WorkflowSpec finish() {
    if (cohorts_.empty()) add_node_checks();
    cohorts_[kLinkCohort].domains = {{"", nodes_}};
    for (Cohort& cohort : cohorts_) {
      cohort.settings.mnnvl = has_cliques_ && on_gpus() && base_.settings.mnnvl;
      cohort.options.set("enableMNNVL", cohort.settings.mnnvl);
    }
    known_.warnings = doubts_about_groups(tree_, roster_);
    for (const auto& [cause, members] : absent_)
      known_.warnings.push_back(
          fmt::format("the groups are tested without {}: {}", brief_list(members), cause));
    return {.name = kPreflightCategory,
            .category = kPreflightCategory,
            .cohorts = std::move(cohorts_),
            .checks = std::move(checks_),
            .before_launch = std::move(known_)};
  }

  const GroupTree& tree_;
  Roster roster_;
  const Strings& names_;
  const Cohort& base_;
  const PreflightSettings& settings_;

  std::vector<bool> present_;
  Strings nodes_;
  AlikeNodes alike_;
  size_t fewest_ranks_ = kMaxWorldSize;
  bool has_cliques_ = false;
  std::map<std::string, Strings> absent_;
  Conclusion known_;

  std::vector<Cohort> cohorts_;
  std::map<TestSpec, size_t> cohort_numbers_;
  std::vector<Check> checks_;
  std::map<std::pair<TestSpec, Strings>, size_t> planned_;
};

}  // namespace

Cohort probe_on(DeviceKind device) {
  return {.workload = {.launch = LaunchKind::kProbe, .device = device, .output = OutputFormat::kProbe},
          .options = Doc::object(),
          .settings = {.mnnvl = true}};
}

WorkflowSpec plan_preflight(const GroupMap& map, const Strings& names, const Cluster& cluster,
                            const Cohort& base, const PreflightSettings& settings) {
  return WorkflowWriter(map, names, cluster, base, settings).write();
}

}  // namespace muster::preflight
