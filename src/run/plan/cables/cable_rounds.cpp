#include "run/plan/cables/cable_rounds.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/random.h"
#include "diagnosis/cables/flow_choice.h"
#include "run/plan/cables/part_names.h"

namespace muster::cables {
namespace {

using diagnosis::kEnoughProof;
using diagnosis::PartId;
using diagnosis::Passage;
using diagnosis::proof_of_flows;

/// A link gets some eight new flows, and so a thousand packets, of which it hardly loses 1% unseen.
constexpr int kTracePackets = 128;
constexpr int kEnoughPackets = 500;
constexpr int kRetestPackets = 1000;
/// Flows through a suspect in one round, and through the cable of a retest in all.
constexpr float kSuspectFlows = 3;
constexpr float kFocusFlows = 6;

/// The proof that a part still lacks, by the way of sending that gives it.
struct Lack {
  float light = 0;
  float full = 0;
  float watch = 0;
};

Lack lack_of(const CableReview& review, PartId part, bool is_focus) {
  const Coverage& covered = review.coverage[part];
  const float flows = is_focus ? kFocusFlows : 1;
  const bool may_load = review.site.options.saturate_uplinks || review.is_host_link(part);
  Lack lack;
  if (covered.packets < kEnoughPackets * flows) lack.light = proof_of_flows(flows);
  if (review.needs_watch()) lack.watch = proof_of_flows(flows) - covered.watched;
  // Where a flow cannot fill a link, one of them shows all that they can.
  if (may_load && (!review.needs_watch() || is_focus || covered.full == 0))
    lack.full = proof_of_flows(flows) - covered.full;
  return lack;
}

class FlowRound {
 public:
  explicit FlowRound(const CableReview& review)
      : review_(review),
        site_(review.site),
        graph_(site_.graph),
        flows_(review.log.flows),
        round_(static_cast<int>(review.log.jobs.size())),
        suspected_(review.coverage.size()),
        needs_load_(review.coverage.size()),
        sends_(graph_.endpoints().size()),
        receives_(sends_.size()),
        taken_(flows_.size()) {
    for (std::vector<float>* wanted : {&light_, &full_, &watch_}) wanted->resize(review.coverage.size());
  }

  std::optional<Trial> plan() {
    if (flows_.empty()) {
      for (int i = 0; i < std::ssize(sends_); ++i)
        sends_[i] = review_.usable[i] ? diagnosis::flows_to_cover(graph_, i) : 0;
    } else {
      want_coverage();
      want_retests();
      choose(full_, FlowMode::kFull);
      choose(watch_, FlowMode::kWatch);
      choose(light_, FlowMode::kLight);
      want_traces();
    }
    add_new_flows();
    return orders_.empty() ? std::nullopt : std::optional(make_trial());
  }

 private:
  struct Order {
    int from = 0;
    int to = 0;
    FlowOrder flow;
  };

  void want_coverage() {
    const std::vector<PartId> focus = parts_called(review_, site_.focus);
    for (PartId part = 0; part < std::ssize(full_); ++part) {
      if (!review_.should_carry(part)) continue;
      const Lack lack = lack_of(review_, part, std::ranges::count(focus, part) > 0);
      light_[part] = lack.light;
      full_[part] = lack.full;
      watch_[part] = lack.watch;
      needs_load_[part] = lack.full > 0;
    }
  }

  /// Each suspect is retested as it failed, and no other flow crosses it.
  void want_retests() {
    for (const CableCase& one : review_.cases) {
      if (one.open || one.belief.probability > site_.options.confidence) shun(one.belief.part);
      for (const Passage& part : one.convicted) shun(part.part);
    }
    for (const CableCase& one : review_.cases) {
      if (!one.open) continue;
      const PartId part = one.belief.part;
      const diagnosis::Defect& defect = one.belief.defect;
      const bool by_collective = std::ranges::any_of(one.belief.shown, [&](int i) {
        return review_.samples[i].kind == diagnosis::PathSample::Kind::kLoss &&
               flows_[review_.samples[i].source].mode == FlowMode::kWatch;
      });
      needs_load_[part] = defect.needs_load;
      const float proof = proof_of_flows(kSuspectFlows);
      if (defect.needs_load && review_.needs_watch()) watch_[part] = proof;
      if (defect.needs_load ? !by_collective : defect.capacity < 1) full_[part] = proof;
      if (!defect.needs_load && defect.capacity == 1) light_[part] = proof;
    }
  }

  void shun(PartId part) {
    suspected_[part] = true;
    light_[part] = full_[part] = watch_[part] = 0;
  }

  /// Two flows at full rate must not meet on a link, so their routes must be all but known.
  bool may_fill(const Flow& flow) const {
    constexpr float kLeastChance = 0.2F;
    const diagnosis::FlowRoutes& routes = review_.log.routes;
    const std::span<const Passage> middle = routes.pool().middle(flow.route);
    if (!flow.arrived()) return false;
    if (middle.size() <= 1 || !site_.options.saturate_uplinks) return routes.share_leaf(flow.from, flow.to);
    return std::ranges::all_of(middle, [&](const Passage& at) { return at.chance >= kLeastChance; });
  }

  void choose(std::vector<float>& wanted, FlowMode mode) {
    constexpr int kMostSlots = 10;
    if (std::ranges::none_of(wanted, [](float proof) { return proof > 0; })) return;
    std::vector<int> numbers;
    std::vector<diagnosis::PathRoute> candidates;
    for (int i = 0; i < std::ssize(flows_); ++i) {
      const Flow& flow = flows_[i];
      if (!flow.is_new() || taken_[i] || !review_.usable[flow.from] || !review_.usable[flow.to] ||
          (mode == FlowMode::kFull && !may_fill(flow)))
        continue;
      numbers.push_back(i);
      candidates.push_back(flow.route);
    }
    diagnosis::FlowDemand demand{
        .wanted = std::move(wanted), .suspected = suspected_, .seed = static_cast<uint64_t>(round_)};
    if (mode == FlowMode::kFull) {
      demand.exclusive = each_of<bool>(review_.log.routes.parts(),
                                       [](const diagnosis::PartPrior& part) { return !part.is_switch; });
      demand.most_slots = kMostSlots;
    }
    for (const auto& [candidate, slot] :
         diagnosis::choose_flows(candidates, review_.log.routes.pool(), demand)) {
      const Flow& flow = flows_[numbers[candidate]];
      taken_[numbers[candidate]] = true;
      bool loads = false;
      review_.log.routes.pool().for_each(flow.route,
                                         [&](const Passage& at) { loads = loads || needs_load_[at.part]; });
      add(flow.from, flow.to, flow.port, mode == FlowMode::kFull && !loads ? FlowMode::kBurst : mode,
          mode == FlowMode::kLight ? kRetestPackets : slot);
      if (mode == FlowMode::kFull) slots_ = std::max(slots_, slot + 1);
    }
    wanted = std::move(demand.wanted);
  }

  /// For the parts that no known flow serves, the endpoints below them try new ports.
  void want_traces() {
    // More would not help a link that so many flows have crossed, or have missed. One that fewer than kFew
    // have crossed may lack only the right one.
    constexpr float kMany = 60;
    constexpr float kFew = 3;
    // Known flows may all cross a suspect's rival too.
    std::set<PartId> contested;
    for (const CableCase& one : review_.cases) {
      if (one.open && one.belief.leads && one.belief.shown.size() > 1 &&
          one.belief.probability < site_.options.confidence)
        contested.insert(one.belief.part);
    }
    std::set<std::pair<int, bool>> asked;
    for (PartId part = 0; part < std::ssize(full_); ++part) {
      const float seen = review_.coverage[part].flows;
      const bool is_open = contested.contains(part) || light_[part] > 0 || watch_[part] > 0 ||
                           (full_[part] > 0 && (suspected_[part] || seen < kFew || !site_.focus.empty()));
      const auto* revealed = review_.log.routes.revealed(part);
      // Without a plan, a link that was seen only once suggests others that were not seen at all.
      if (revealed != nullptr && (is_open || (revealed->address != 0 && seen == 1)) &&
          asked.emplace(-1 - revealed->endpoint, revealed->upwards).second)
        ask_leaf_of(*revealed);
      if (!is_open || !graph_.is_cable(part) || std::max(seen, review_.carried_by_siblings(part)) > kMany)
        continue;
      const diagnosis::CableGraph::Cable& cable = graph_.cables()[part / 2];
      if (cable.endpoint >= 0) ask(cable.endpoint, part % 2 == 0);
      if (cable.lower < 0 || !asked.emplace(cable.lower, part % 2 == 0).second) continue;
      for (const int endpoint : graph_.endpoints_below(cable.lower)) ask(endpoint, part % 2 == 0);
    }
  }

  void ask_leaf_of(const diagnosis::FlowRoutes::Revealed& link) {
    for (int i = 0; i < std::ssize(sends_); ++i) {
      if (graph_.endpoints()[i].rail == graph_.endpoints()[link.endpoint].rail &&
          review_.log.routes.share_leaf(i, link.endpoint))
        ask(i, link.upwards);
    }
  }

  void ask(int endpoint, bool to_send) {
    if (review_.usable[endpoint])
      (to_send ? sends_ : receives_)[endpoint] = diagnosis::flows_to_cover(graph_, endpoint);
  }

  void add_new_flows() {
    std::vector<int> ports(sends_.size());
    for (const auto& [from, to] :
         diagnosis::choose_new_flows(graph_, review_.usable, sends_, receives_, flows_.empty(), round_)) {
      if (ports[from] < kPortsPerRound)
        add(from, to, kFirstSourcePort + round_ * kPortsPerRound + ports[from]++, FlowMode::kLight,
            kTracePackets);
    }
  }

  void add(int from, int to, int port, FlowMode mode, int amount) {
    orders_.push_back(
        {from,
         to,
         {graph_.endpoints()[from].address, graph_.endpoints()[to].address, 0, port, mode, amount}});
    watches_ = watches_ || mode == FlowMode::kWatch;
  }

  /// So that the busiest switch answers no more than a hundred a second, as in 007 (NSDI 2018).
  Duration trace_interval() const {
    constexpr Duration kPerAnswer{10};
    constexpr int kSendersWithoutPlan = 16;
    std::vector<bool> sends(sends_.size());
    for (const Order& order : orders_) sends[order.from] = true;
    const auto senders = static_cast<int>(std::ranges::count(sends, true));
    std::map<int, int> by_tier;
    for (const topology::Switch& one : graph_.network().switches) ++by_tier[one.tier];
    int most = by_tier.empty() ? std::min(senders, kSendersWithoutPlan) : 1;
    for (const auto& [tier, switches] : by_tier)
      most = std::max(most, tier < 0 ? 1 : (senders + switches - 1) / switches);
    return kPerAnswer * std::min(most, kPortsPerRound);
  }

  Trial make_trial() const {
    constexpr Duration kLoadTime{2000};
    constexpr int kTimesIfThorough = 5;
    std::vector<bool> takes_part(sends_.size());
    for (const Order& order : orders_) takes_part[order.from] = takes_part[order.to] = true;
    Trial trial{.cohort = site_.cohort,
                .test = kPathsTest,
                .purpose = kPathsTest,
                .saturates = site_.options.saturate_uplinks && (slots_ > 0 || watches_)};
    for (size_t i = 0; i < takes_part.size(); ++i) {
      const std::string& node = graph_.endpoints()[i].node;
      if (takes_part[i] && (trial.nodes.empty() || trial.nodes.back() != node)) trial.nodes.push_back(node);
    }
    // Then a ring leaves its leaf at every step.
    if (watches_) Random(round_, "ring").shuffle(trial.nodes);
    std::unordered_map<std::string_view, int> by_name;
    for (const std::string& node : trial.nodes) by_name.emplace(node, by_name.size());
    const std::vector<int> ranks = each_of<int>(graph_.endpoints(), [&](const diagnosis::Endpoint& one) {
      const auto found = by_name.find(one.node);
      return found == by_name.end() ? -1 : found->second;
    });
    std::vector<FlowOrders> by_node(
        trial.nodes.size(),
        {trace_interval(), kLoadTime * (site_.options.thorough ? kTimesIfThorough : 1), slots_, watches_});
    for (const Order& order : orders_)
      by_node[ranks[order.from]].flows.emplace_back(order.flow).node = ranks[order.to];
    trial.orders = each_of(by_node, write_orders);
    return trial;
  }

  const CableReview& review_;
  const CableSite& site_;
  const diagnosis::CableGraph& graph_;
  const std::vector<Flow>& flows_;
  int round_;
  // By part.
  std::vector<float> light_;
  std::vector<float> full_;
  std::vector<float> watch_;
  std::vector<bool> suspected_;
  std::vector<bool> needs_load_;
  // By endpoint, how many new flows.
  std::vector<int> sends_;
  std::vector<int> receives_;
  std::vector<bool> taken_;
  std::vector<Order> orders_;
  int slots_ = 0;
  bool watches_ = false;
};

}  // namespace

std::optional<Trial> next_flows(const CableReview& review) {
  return review.is_exhausted() ? std::nullopt : FlowRound(review).plan();
}

bool is_covered(const CableReview& review, PartId part) {
  const Lack lack = lack_of(review, part, !review.site.focus.empty());
  return lack.light <= 0 && lack.full <= 0 && lack.watch <= 0;
}

}  // namespace muster::cables
