#include "run/plan/cables/pair_rounds.h"

#include <algorithm>
#include <set>

#include "base/random.h"
#include "diagnosis/cables/flow_choice.h"

namespace muster::cables {
namespace {

using diagnosis::PartId;
using diagnosis::Passage;
using Adapter = std::optional<std::string>;

/// Through a suspect in one round, and through the cable of a retest in all.
constexpr int kSuspectRuns = 3;

std::vector<int> runs_by_part(const CableReview& review) {
  std::vector<int> runs(review.coverage.size());
  for (const PairRun& run : review.pairs.runs)
    review.log.routes.pool().for_each(run.route, [&](const Passage& at) { ++runs[at.part]; });
  return runs;
}

std::vector<PartId> focus_of(const CableReview& review) {
  const std::vector<topology::Link>& links = review.site.graph.network().links;
  const auto link = std::ranges::find(links, review.site.focus,
                                      [](const topology::Link& one) { return one.lower.label(); });
  if (link == links.end()) return {};
  const auto cable = static_cast<int>(link - links.begin());
  return {diagnosis::CableGraph::upwards(cable), diagnosis::CableGraph::downwards(cable)};
}

/// Each node with the next, and with so many others that every route between leaves is met. They are the same
/// in every round.
std::vector<Strings> candidate_pairs(const CableReview& review) {
  constexpr size_t kMostPairs = 50'000;
  constexpr size_t kLeastPartners = 12;
  Strings nodes = review.site.nodes;
  std::erase_if(nodes, [&](const std::string& node) { return review.lost_nodes.contains(node); });
  const size_t partners = std::max(kLeastPartners, kMostPairs / std::max<size_t>(nodes.size(), 1));
  std::vector<Strings> pairs;
  Random random(nodes.size(), "pairs");
  for (size_t i = 0; i < nodes.size(); ++i) {
    const bool all = 2 * partners >= nodes.size();
    for (size_t step = 1; step <= (all ? nodes.size() - 1 - i : partners); ++step) {
      const size_t other =
          (i + (all || step == 1 ? step : 1 + random.below(nodes.size() - 1))) % nodes.size();
      pairs.push_back({nodes[std::min(i, other)], nodes[std::max(i, other)]});
    }
  }
  return pairs;
}

class PairRound {
 public:
  explicit PairRound(const CableReview& review)
      : review_(review),
        pairs_(candidate_pairs(review)),
        taken_(review.coverage.size()),
        demand_{.wanted = std::vector<float>(taken_.size()),
                .suspected = std::vector<bool>(taken_.size()),
                .exclusive = each_of<bool>(review.log.routes.parts(),
                                           [](const auto& part) { return !part.is_switch; }),
                .seed = static_cast<uint64_t>(review.pairs.rounds)} {}

  std::vector<Trial> plan() && {
    want_retests();
    if (std::ranges::any_of(demand_.wanted, [](float proof) { return proof > 0; })) {
      for (const Adapter& adapter : adapters()) add_pairs(adapter, true);
    }
    if (!trials_.empty() || !review_.site.focus.empty()) return std::move(trials_);
    std::ranges::fill(demand_.wanted, 0);
    for (const PartId link : links_without_runs(review_))
      demand_.wanted[link] = demand_.suspected[link] ? 0 : diagnosis::kEnoughProof;
    add_pairs({}, false);
    return std::move(trials_);
  }

 private:
  void want_retests() {
    for (const CableCase& one : review_.cases) {
      const PartId part = one.belief.part;
      const bool by_runs =
          std::ranges::any_of(one.belief.shown, [&](int i) { return review_.run_of(i) != nullptr; });
      if (one.belief.probability > review_.site.options.confidence) demand_.suspected[part] = true;
      // No run leaves a switch out, and its links' runs test it.
      if (!one.open || !by_runs || !review_.site.graph.is_cable(part)) continue;
      demand_.suspected[part] = true;
      demand_.wanted[part] = diagnosis::proof_of_flows(kSuspectRuns);
    }
    const std::vector<int> runs = runs_by_part(review_);
    for (const PartId link : focus_of(review_)) {
      if (runs[link] < kSuspectRuns) demand_.wanted[link] = diagnosis::kEnoughProof;
    }
  }

  /// Routes on the rails are often alike, so only a run on one adapter tells their cables apart.
  std::set<Adapter> adapters() const {
    std::set<Adapter> all;
    for (const auto& [node, own] : review_.pairs.adapters()) {
      for (const auto& [device, endpoint] : own) all.insert(own.size() > 1 ? Adapter(device) : Adapter());
    }
    return all;
  }

  bool is_free(const Strings& pair, std::span<const Passage> way) const {
    return !way.empty() && !busy_.contains(pair[0]) && !busy_.contains(pair[1]) &&
           std::ranges::none_of(
               way, [&](const Passage& at) { return taken_[at.part] && demand_.exclusive[at.part]; });
  }

  void add_pairs(const Adapter& adapter, bool with_controls) {
    diagnosis::RoutePool pool;
    std::vector<diagnosis::PathRoute> routes;
    std::vector<const Strings*> usable;
    for (const Strings& pair : pairs_) {
      const std::vector<Passage> way = review_.pairs.way_between(pair[0], pair[1], adapter);
      if (!is_free(pair, way)) continue;
      routes.push_back(pool.add(way));
      usable.push_back(&pair);
    }
    const std::vector<diagnosis::ChosenFlow> chosen = choose_flows(routes, pool, demand_);
    for (const diagnosis::ChosenFlow& one : chosen) add(*usable[one.candidate], adapter);
    // Sound pairs beside them give the level.
    size_t controls = with_controls && !chosen.empty() ? 2 + chosen.size() / 4 : 0;
    const std::vector<PartId> focus = focus_of(review_);
    for (size_t i = 0; i < usable.size() && controls > 0; ++i) {
      const std::vector<Passage> way = review_.pairs.way_between((*usable[i])[0], (*usable[i])[1], adapter);
      const auto is_suspect = [&](const Passage& at) {
        return demand_.suspected[at.part] || std::ranges::count(focus, at.part) > 0;
      };
      if (!is_free(*usable[i], way) || std::ranges::any_of(way, is_suspect)) continue;
      add(*usable[i], adapter);
      --controls;
    }
  }

  void add(const Strings& pair, const Adapter& adapter) {
    for (const Passage& at : review_.pairs.way_between(pair[0], pair[1], adapter)) taken_[at.part] = true;
    busy_.insert(pair.begin(), pair.end());
    trials_.push_back({.nodes = pair,
                       .cohort = review_.site.cohort,
                       .mnnvl = review_.site.has_nvlink ? std::optional(false) : std::nullopt,
                       .ring = true,
                       .adapter = adapter,
                       .purpose = kRoutedPair,
                       .brief = true});
  }

  const CableReview& review_;
  std::vector<Strings> pairs_;
  std::vector<bool> taken_;
  diagnosis::FlowDemand demand_;
  std::set<std::string> busy_;
  std::vector<Trial> trials_;
};

}  // namespace

std::vector<Trial> next_pairs(const CableReview& review) {
  return review.pairs.has_routes() && !review.pairs.is_exhausted() ? PairRound(review).plan()
                                                                   : std::vector<Trial>();
}

std::vector<PartId> links_without_runs(const CableReview& review) {
  std::vector<int> met = runs_by_part(review);
  std::vector<PartId> links;
  for (const Strings& pair : candidate_pairs(review)) {
    for (const Passage& at : review.pairs.way_between(pair[0], pair[1], {})) {
      if (met[at.part]++ == 0 && review.is_trunk(at.part)) links.push_back(at.part);
    }
  }
  return links;
}

bool have_pairs_crossed_focus(const CableReview& review) {
  const std::vector<PartId> focus = focus_of(review);
  if (!review.pairs.has_routes() || focus.empty()) return false;
  const std::vector<int> runs = runs_by_part(review);
  const std::vector<PartId> missed = links_without_runs(review);
  const int crossings = runs[focus[0]] + runs[focus[1]];
  const auto avoids_it = [&](const PairRun& run) {
    return std::ranges::none_of(review.log.routes.pool().middle(run.route),
                                [&](const Passage& at) { return at.part / 2 == focus[0] / 2; });
  };
  return crossings > 0 && std::ranges::any_of(review.pairs.runs, avoids_it) &&
         std::ranges::all_of(focus, [&](PartId link) {
           return runs[link] >= kSuspectRuns || (runs[link] == 0 && std::ranges::count(missed, link) == 0);
         });
}

}  // namespace muster::cables
