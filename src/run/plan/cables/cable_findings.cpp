#include "run/plan/cables/cable_findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/hostlist.h"
#include "base/statistics.h"
#include "diagnosis/cables/flow_choice.h"
#include "run/plan/cables/pair_rounds.h"
#include "run/plan/cables/part_names.h"

namespace muster::cables {
namespace {

using diagnosis::PartId;
using diagnosis::PathSample;

std::string describe_rate(double megabits) {
  return megabits >= 1000 ? fmt::format("{:.3g} Gbit/s", megabits / 1000)
                          : fmt::format("{:.3g} Mbit/s", megabits);
}

class CableJudge {
 public:
  CableJudge(const CableReview& review, const std::string& job)
      : review_(review), graph_(review.site.graph), job_(job), conclusion_(verdict_.conclusion) {}

  CableVerdict judge() && {
    conclusion_ = review_.site.survey.notes;
    conclusion_.add({.warnings = review_.own.warnings});
    add_strays();
    for (const CableCase& one : review_.cases) {
      if (!one.convicted.empty()) add_findings(one);
    }
    for (const CableCase& one : review_.cases) add_doubt(one);
    if (!review_.log.jobs.empty()) add_obstacles();
    if (!review_.log.flows.empty()) add_gaps();
    if (review_.site.runs_pairs && review_.site.focus.empty()) add_gaps_of_pairs();
    return std::move(verdict_);
  }

 private:
  /// What the samples show of the defect.
  struct Symptom {
    Reason reason = Reason::kPacketLoss;
    std::string words;
    std::optional<double> loss;
    std::optional<double> slowdown;
    bool directed = true;
  };

  std::vector<const Flow*> flows_of(const CableCase& one) const {
    std::vector<const Flow*> flows;
    for (const int i : one.belief.shown) {
      if (const Flow* flow = review_.flow_of(i)) flows.push_back(flow);
    }
    return flows;
  }

  std::vector<const PairRun*> runs_of(const CableCase& one) const {
    std::vector<const PairRun*> runs;
    for (const int i : one.belief.shown) {
      if (const PairRun* run = review_.run_of(i)) runs.push_back(run);
    }
    return runs;
  }

  static Symptom symptom_in(const std::vector<const PairRun*>& runs) {
    const double share = median_of(each_of<double>(runs, &PairRun::share));
    return {.reason = Reason::kSlow,
            .words = fmt::format("slows the pairs that are routed over it by {:.0f}%, in {}",
                                 100 * (1 - share), count_of(runs.size(), "run")),
            .slowdown = std::round((1 - share) * 1e3) / 1e3};
  }

  Symptom symptom_of(const CableCase& one) const {
    const diagnosis::Defect& defect = one.belief.defect;
    const OwnEvidence* own = nullptr;
    std::vector<double> shares;
    std::vector<double> rates;
    // Small flows that lost nothing are not among them, so the large ones give the truer share.
    std::map<int, std::pair<double, double>> by_size;
    for (const int i : one.belief.shown) {
      const PathSample& sample = review_.samples[i];
      if (sample.kind == PathSample::Kind::kOwn) {
        const OwnEvidence& evidence = review_.own.evidence[sample.source];
        if (own == nullptr || evidence.likelihood_ratio > own->likelihood_ratio) own = &evidence;
      } else if (review_.run_of(i) != nullptr) {
        continue;
      } else if (sample.kind == PathSample::Kind::kRate) {
        shares.push_back(sample.value);
        rates.push_back(review_.log.flows[sample.source].megabits);
      } else {
        auto& [lost, sent] = by_size[sample.lost >= 3 ? 1 : 0];
        lost += sample.lost;
        sent += sample.sent;
      }
    }
    if (own != nullptr && (by_size.empty() || own->reason == Reason::kLinkDown))
      return {.reason = own->reason, .words = own->words, .directed = own->directed};
    if (by_size.empty() && rates.empty()) return symptom_in(runs_of(one));
    const std::string seen = ", in " + count_of(flows_of(one).size(), "flow");
    if (by_size.empty()) {
      const double share = median_of(shares);
      return {.reason = Reason::kSlow,
              .words = fmt::format("carries {} where its peers carry {}{}{}", describe_rate(median_of(rates)),
                                   review_.fills_links() ? "" : "at least ",
                                   describe_rate(median_of(rates) / share), seen),
              .slowdown = std::round((1 - share) * 1e3) / 1e3};
    }
    const double loss = by_size.rbegin()->second.first / by_size.rbegin()->second.second;
    const char* when = defect.needs_load ? " under load" : defect.chance < 1 ? " at times" : "";
    if (loss == 1) return {Reason::kLinkDown, fmt::format("passes nothing{}{}", when, seen), 1.0};
    return {Reason::kPacketLoss, fmt::format("loses {:.2g}%{}{}", std::min(99.0, 100 * loss), when, seen),
            std::round(loss * 1e5) / 1e5};
  }

  std::string describe(PartId part) const {
    if (review_.log.routes.parts()[part].is_switch) return "the switch " + identify_part(review_, part).name;
    const auto [start, end] = ends_of(review_, part);
    return start + " to " + end;
  }

  /// Those whose flows showed it, and others nearby, so that a retest has sound paths to compare with.
  Strings nodes_for(const CableCase& one) const {
    constexpr size_t kMost = 16;
    Strings nodes;
    const auto add = [&](const std::string& node) {
      if (nodes.size() < kMost && !contains(nodes, node)) nodes.push_back(node);
    };
    const auto add_endpoint = [&](int endpoint) { add(graph_.endpoints()[endpoint].node); };
    const diagnosis::CableGraph::Cable cable = graph_.is_cable(one.belief.part)
                                                   ? graph_.cables()[one.belief.part / 2]
                                                   : diagnosis::CableGraph::Cable();
    if (cable.endpoint >= 0) add_endpoint(cable.endpoint);
    for (const Flow* flow : flows_of(one)) {
      add_endpoint(flow->from);
      add_endpoint(flow->to);
    }
    const std::vector<const PairRun*> runs = runs_of(one);
    for (const PairRun* run : runs) std::ranges::for_each(run->nodes, add);
    if (nodes.size() < 4 || !runs.empty()) {
      std::vector<int> below = cable.lower >= 0 ? graph_.endpoints_below(cable.lower) : std::vector<int>();
      below.resize(std::min(below.size(), kMost / 2));
      std::ranges::for_each(below, add_endpoint);
      for (size_t i = 0; i < kMost; ++i) add(review_.site.nodes[i * review_.site.nodes.size() / kMost]);
    }
    std::ranges::sort(nodes, natural_less);
    return nodes;
  }

  void add_findings(const CableCase& one) {
    const Symptom symptom = symptom_of(one);
    std::set<std::string> jobs;
    for (const int i : one.belief.shown) {
      const PathSample& sample = review_.samples[i];
      const Flow* flow = review_.flow_of(i);
      const PairRun* run = review_.run_of(i);
      jobs.insert(flow != nullptr  ? review_.log.jobs[flow->round]
                  : run != nullptr ? run->job
                                   : review_.own.evidence[sample.source].job);
    }
    if (jobs.erase("") > 0 && jobs.empty() && !job_.empty()) jobs.insert(job_);
    const auto name_of_part = [&](const diagnosis::Passage& at) { return describe(at.part); };
    for (const auto& [part, probability] : one.convicted) {
      Finding finding = identify_part(review_, part);
      finding.reason = symptom.reason;
      finding.confidence = std::min(0.9999, std::floor(probability * 1e4) / 1e4);
      finding.convicted = one.convicted.size() == 1;
      finding.message = describe(part) + " " + symptom.words;
      finding.jobs.assign(jobs.begin(), jobs.end());
      finding.slowdown = symptom.slowdown;
      finding.intermittent = one.belief.defect.chance < 1;
      finding.direction = symptom.directed && finding.kind != FindingKind::kSwitch ? describe(part) : "both";
      finding.loss = symptom.loss;
      finding.nodes = nodes_for(one);
      if (!finding.convicted)
        std::erase(finding.indistinguishable.emplace(each_of(one.convicted, name_of_part)), describe(part));
      fence(one, part);
      merge_directions(std::move(finding));
    }
  }

  void merge_directions(Finding finding) {
    const auto known = std::ranges::find_if(conclusion_.findings, [&](const Finding& other) {
      return other.name == finding.name && other.device == finding.device && other.peer == finding.peer;
    });
    if (known == conclusion_.findings.end()) return conclusion_.findings.push_back(std::move(finding));
    if (known->direction == "both" || !known->direction || (known->convicted && !finding.convicted)) return;
    if (finding.direction == "both" || finding.convicted != known->convicted) {
      *known = std::move(finding);
      return;
    }
    known->direction = "both";
    known->message += "; " + finding.message;
  }

  /// Collectives would meet the part by chance, and blame what they could.
  void fence(const CableCase& one, PartId part) {
    const std::vector<topology::Switch>& switches = graph_.network().switches;
    std::set<std::string>& uplinks = verdict_.faulty_uplinks;
    if (graph_.is_cable(part)) {
      if (const int lower = graph_.cables()[part / 2].lower; lower >= 0)
        uplinks.insert(switches[lower].group);
      return;
    }
    std::map<std::string, size_t> racks;
    const std::vector<const Flow*> flows = flows_of(one);
    for (const Flow* flow : flows) {
      for (const std::string& rack :
           std::set{graph_.endpoints()[flow->from].rack, graph_.endpoints()[flow->to].rack})
        ++racks[rack];
    }
    const bool has_common =
        std::ranges::any_of(racks, [&](const auto& rack) { return rack.second == flows.size(); });
    for (const auto& [rack, count] : racks) {
      if (!has_common || count == flows.size()) uplinks.insert(rack);
    }
  }

  void add_strays() {
    for (const auto& [endpoint, into] : review_.log.strays) {
      Finding finding = identify_part(review_, diagnosis::CableGraph::upwards(graph_.cable_of(endpoint)));
      const std::string planned = *std::exchange(finding.peer, ends_of(review_, into)[1]);
      finding.reason = Reason::kMiscabled;
      finding.message = fmt::format("{}:{} is answered by {}, and is planned for {}", finding.name,
                                    finding.device, *finding.peer, planned);
      conclusion_.findings.push_back(std::move(finding));
    }
  }

  void add_doubt(const CableCase& one) {
    constexpr double kWorthWarning = 0.05;
    constexpr double kNoPass = 0.3;
    const double probability = one.belief.probability;
    if (!one.mild && (!one.open || probability < kWorthWarning)) return;
    const size_t runs = runs_of(one).size();
    if (runs == one.belief.shown.size() && !review_.is_trunk(one.belief.part)) return;
    const Finding part = identify_part(review_, one.belief.part);
    if (std::ranges::any_of(conclusion_.findings, [&](const Finding& other) {
          return other.name == part.name && other.device == part.device;
        }))
      return;
    const std::string words = describe(one.belief.part) + " " + symptom_of(one).words;
    const std::string message =
        one.mild ? words + ", which is too little to call a fault"
                 : fmt::format("{}, which does not settle whether it is at fault (probability {:.2f})", words,
                               probability);
    conclusion_.warnings.push_back(message);
    if (one.mild || probability < kNoPass || flows_of(one).size() + runs == 0) return;
    for (const std::string& node : nodes_for(one))
      conclusion_.untested.push_back({node, Reason::kInconclusive, message});
  }

  void add_obstacles() {
    constexpr double kLossyNetwork = 0.001;
    constexpr int kSeveral = 3;
    const auto warn = [&](std::string words) { conclusion_.warnings.push_back(std::move(words)); };
    if (!review_.log.failures.empty())
      warn("a job that probes the cables did not end well: " + review_.log.failures.back());
    Strings filtered;
    std::set<std::string> closed;
    for (const int i : review_.filtered) filtered.push_back(graph_.endpoints()[i].node);
    for (const diagnosis::Endpoint& one : graph_.endpoints()) {
      if (review_.closed_rails.contains(one.rail)) closed.insert(one.device);
    }
    if (!filtered.empty())
      warn(fmt::format("{} can reach the switch and receive no probe; let UDP port {} through the firewall",
                       brief_hostlist(filtered), kFlowPort));
    if (!closed.empty())
      warn(fmt::format("no probe arrives on {}: it has no route, or UDP port {} is filtered",
                       join({closed.begin(), closed.end()}, ", "), kFlowPort));
    if (review_.log.flows.empty() || !filtered.empty() || !closed.empty() || review_.log.failures.size() > 1)
      conclusion_.caveats = {kUnprobed};
    if (const double loss = std::ranges::max(review_.background); loss >= kLossyNetwork)
      warn(fmt::format("most paths lose {:.2g}% of their probes, so only a cable that loses more stands out",
                       100 * loss));
    if (review_.congested >= kSeveral)
      warn(fmt::format("{} lost packets in full queues, which is held against no cable",
                       count_of(review_.congested, "flow")));
  }

  void add_gaps() {
    constexpr size_t kListed = 3;
    std::set<std::string> unseen;
    int trunks = 0;
    int unloaded = 0;
    for (PartId part = 0; part < std::ssize(review_.coverage); ++part) {
      const Coverage& covered = review_.coverage[part];
      const bool is_planned = graph_.is_cable(part) && review_.carried_by_siblings(part) > 0;
      if (!is_planned && !review_.should_carry(part)) continue;
      if (covered.packets == 0) unseen.insert(identify_part(review_, part).name);
      if (review_.is_host_link(part)) continue;
      ++trunks;
      unloaded += covered.full < diagnosis::kEnoughProof ? 1 : 0;
    }
    verdict_.filled_uplinks =
        review_.fills_links() && trunks > 0 && (unloaded == 0 || !verdict_.faulty_uplinks.empty());
    for (const Finding& finding : conclusion_.findings) unseen.erase(finding.name);
    if (unseen.empty()) return;
    Strings some(unseen.begin(), unseen.end());
    some.resize(std::min(some.size(), kListed));
    conclusion_.warnings.push_back(fmt::format("no probe crossed {} in both directions, such as {}",
                                               count_of(unseen.size(), "cable"), join(some, ", ")));
    conclusion_.caveats = {kUnprobed};
  }

  void add_gaps_of_pairs() {
    const PairLog& pairs = review_.pairs;
    const size_t missed = pairs.has_routes() && pairs.rounds > 0 ? links_without_runs(review_).size() : 0;
    if (pairs.trouble) {
      conclusion_.warnings.push_back(
          "the switches' routes are not known, so single cables were not timed; add the output of dump_fts "
          "as a further --inventory: " +
          *pairs.trouble);
    } else if (pairs.rounds == 0 && links_without_runs(review_).empty() &&
               review_.site.cluster.network.switches.size() > 1) {
      conclusion_.warnings.emplace_back(
          "by the switches' routes, no pair of these nodes crosses a cable between switches, so none was "
          "timed");
    } else if (missed > 0) {
      conclusion_.warnings.push_back(fmt::format("no pair was timed over {} of the cables between switches",
                                                 count_of(missed, "direction")));
    } else {
      return;
    }
    if (pairs.trouble || missed > 0) conclusion_.caveats = {kUnprobed};
  }

  static constexpr const char* kUnprobed = "not every cable was probed";

  const CableReview& review_;
  const diagnosis::CableGraph& graph_;
  const std::string& job_;
  CableVerdict verdict_;
  Conclusion& conclusion_;
};

}  // namespace

CableVerdict judge_cables(const CableReview& review, const std::string& job) {
  return CableJudge(review, job).judge();
}

}  // namespace muster::cables
