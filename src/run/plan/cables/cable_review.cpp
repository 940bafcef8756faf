#include "run/plan/cables/cable_review.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/statistics.h"
#include "diagnosis/cables/flow_choice.h"
#include "diagnosis/parameters.h"
#include "logs/metrics.h"
#include "run/plan/speed.h"

namespace muster::cables {
namespace {

using diagnosis::CableGraph;
using diagnosis::PartId;
using diagnosis::Passage;
using diagnosis::PathSample;

double rate_tolerance() { return tolerance_of(kBusBandwidth, {.on_gpus = false, .nodes = 2}); }

/// The delay above which a flow has waited in a queue: a few times the usual one of its mode.
std::map<FlowMode, float> full_queues(const std::vector<Flow>& flows) {
  // What a 5 MB buffer holds at 200 Gbit/s, and several times the jitter of a host's time stamps.
  constexpr double kLeastMicroseconds = 200;
  constexpr double kTimesUsual = 4;
  constexpr size_t kEnough = 10'000;
  std::map<FlowMode, std::vector<double>> delays;
  for (const Flow& flow : flows) {
    std::vector<double>& known = delays[flow.mode];
    if (flow.lost == 0 && known.size() < kEnough) known.push_back(flow.queue_us);
  }
  std::map<FlowMode, float> limits;
  for (const auto& [mode, known] : delays)
    limits[mode] =
        static_cast<float>(std::max(kLeastMicroseconds, known.empty() ? 0 : kTimesUsual * median_of(known)));
  return limits;
}

}  // namespace

CableReview::CableReview(const CableSite& cable_site, const Evidence& evidence)
    : site(cable_site),
      lost_nodes(evidence.lost_nodes),
      log(site, evidence.jobs),
      pairs(site, evidence.jobs, log.routes.pool()),
      own(read_own_evidence(site, evidence)),
      coverage(log.routes.parts().size()),
      through_uplinks_(site.graph.switches().size()) {
  find_usable(evidence);
  const double noise = std::max(learn_levels(), pairs.noise);
  add_samples();
  add_absences();
  first_run_sample_ = samples.size();
  for (int i = 0; i < std::ssize(pairs.runs); ++i) {
    samples.push_back({.route = pairs.runs[i].route,
                       .kind = PathSample::Kind::kRate,
                       .value = static_cast<float>(pairs.runs[i].share),
                       .source = i});
  }
  for (int i = 0; i < std::ssize(own.evidence); ++i) {
    samples.push_back({.route = {.first = own.evidence[i].part, .last = own.evidence[i].other},
                       .kind = PathSample::Kind::kOwn,
                       .value = static_cast<float>(own.evidence[i].likelihood_ratio),
                       .source = i});
  }
  diagnosis::Beliefs beliefs =
      diagnosis::infer_defects(samples, log.routes.pool(), log.routes.parts(), noise);
  background = beliefs.background;
  open_cases(std::move(beliefs.suspects));
}

const Flow* CableReview::flow_of(int sample) const {
  return std::cmp_less(sample, first_run_sample_) ? &log.flows[samples[sample].source] : nullptr;
}

const PairRun* CableReview::run_of(int sample) const {
  const bool is_run = flow_of(sample) == nullptr && samples[sample].kind != PathSample::Kind::kOwn;
  return is_run ? &pairs.runs[samples[sample].source] : nullptr;
}

bool CableReview::is_exhausted() const {
  constexpr int kMostRounds = 6;
  constexpr int kMostIfThorough = 9;
  constexpr size_t kMostFailures = 2;
  return !site.sends_flows || log.failures.size() >= kMostFailures ||
         std::ssize(log.jobs) >= (site.options.thorough ? kMostIfThorough : kMostRounds);
}

void CableReview::find_usable(const Evidence& evidence) {
  struct Seen {
    bool addressed = false;
    bool reached = false;
    bool answered = false;
  };
  const std::vector<diagnosis::Endpoint>& endpoints = site.graph.endpoints();
  std::vector<Seen> seen(endpoints.size());
  std::map<int, bool> open_rails;
  for (const Flow& flow : log.flows) {
    seen[flow.to].addressed = true;
    seen[flow.to].reached |= flow.arrived();
    seen[flow.from].answered |= flow.answered;
  }
  for (size_t i = 0; i < endpoints.size(); ++i) {
    if (seen[i].addressed) open_rails[endpoints[i].rail] |= seen[i].reached;
  }
  for (const auto& [rail, is_open] : open_rails) {
    if (!is_open) closed_rails.insert(rail);
  }
  for (int i = 0; i < std::ssize(endpoints); ++i) {
    const bool is_closed = closed_rails.contains(endpoints[i].rail);
    const bool is_filtered = !is_closed && seen[i].addressed && !seen[i].reached && seen[i].answered;
    if (is_filtered) filtered.push_back(i);
    ignored_.push_back(is_closed || is_filtered || log.strays.contains(i));
    usable.push_back(endpoints[i].address != 0 && !ignored_.back() &&
                     !evidence.lost_nodes.contains(endpoints[i].node));
  }
}

CableReview::PathClass CableReview::class_of(const Flow& flow) const {
  float links = 0;
  for (const Passage& at : log.routes.pool().middle(flow.route))
    links += log.routes.parts()[at.part].is_switch ? 0 : at.chance;
  return {site.graph.endpoints()[flow.from].rail, static_cast<int>(std::lround(links))};
}

double CableReview::learn_levels() {
  std::map<PathClass, std::vector<const Flow*>, std::greater<>> measured;
  for (const Flow& flow : log.flows) {
    if (flow.megabits > 0) measured[class_of(flow)].push_back(&flow);
  }
  std::vector<double> shares;
  size_t near_level = 0;
  for (const auto& [path, flows] : measured) {
    const std::vector<double> rates = each_of<double>(flows, &Flow::megabits);
    RateLevel level{standard_among(kBusBandwidth, rates, rate_tolerance()).healthy};
    const size_t limited_before = shares.size();
    const size_t near_before = near_level;
    for (const Flow* flow : flows) {
      if (flow->megabits < level.megabits * (1 - rate_tolerance())) continue;
      ++near_level;
      if (flow->limited) shares.push_back(flow->megabits / level.megabits);
    }
    level.filled = 2 * (shares.size() - limited_before) > near_level - near_before;
    // A path carries at least what a longer one does, also if all its own flows have crossed the one slow
    // link.
    const auto longer = levels_.upper_bound(path);
    const bool is_outrun = longer != levels_.end() && longer->first.first == path.first &&
                           longer->second.megabits > level.megabits;
    levels_[path] = is_outrun ? longer->second : level;
  }
  has_measured_rates_ = !measured.empty();
  fills_links_ = 2 * shares.size() > near_level;
  return shares.size() > 2 ? robust_deviation(shares) : 0;
}

void CableReview::add_samples() {
  // The chance that a defect which needs load shows under a flow that cannot fill its links, and beside a
  // collective, which loads most of them. Estimates.
  constexpr float kPartLoad = 0.3F;
  constexpr float kCollectiveLoad = 0.8F;
  // With more loss than this, a low rate is no news.
  constexpr double kHeavyLoss = 0.05;
  const std::map<FlowMode, float> full_queue = full_queues(log.flows);
  samples.reserve(log.flows.size() + log.flows.size() / 2);
  for (int i = 0; i < std::ssize(log.flows); ++i) {
    const Flow& flow = log.flows[i];
    if (ignored_[flow.to] || log.strays.contains(flow.from)) continue;
    const RateLevel level = flow.megabits > 0 ? levels_.at(class_of(flow)) : RateLevel{.filled = true};
    const bool watches = flow.mode == FlowMode::kWatch;
    const float load = watches                        ? kCollectiveLoad
                       : flow.loaded && level.filled  ? 1
                       : flow.mode == FlowMode::kFull ? kPartLoad
                                                      : 0;
    if (flow.lost > 0 && flow.arrived() && flow.queue_us > full_queue.at(flow.mode)) {
      ++congested;
    } else {
      samples.push_back({flow.route, PathSample::Kind::kLoss, load, flow.sent, flow.lost, 0, i});
    }
    if (flow.megabits > 0 && flow.lost <= kHeavyLoss * flow.sent) {
      samples.push_back({.route = flow.route,
                         .kind = flow.limited ? PathSample::Kind::kRate : PathSample::Kind::kLeastRate,
                         .value = static_cast<float>(flow.megabits / level.megabits),
                         .source = i});
    }
    // A flow whose sender was too busy to keep up its rate counts half, and so is sent once more.
    const float worth = flow.mode != FlowMode::kFull                     ? 0
                        : flow.loaded && (flow.limited || !level.filled) ? 1
                                                                         : 0.5F;
    log.routes.pool().for_each(flow.route, [&](const Passage& at) {
      Coverage& covered = coverage[at.part];
      covered.flows += flow.arrived() ? at.chance : 0;
      covered.traced |= flow.arrived() && at.chance == 1;
      covered.packets += at.chance * static_cast<float>(flow.sent);
      if (flow.mode != FlowMode::kLight) covered.full += worth * diagnosis::proof_of(at.chance);
      if (watches) covered.watched += diagnosis::proof_of(at.chance);
    });
  }
  for (PartId part = 0; site.graph.is_cable(part); ++part) {
    if (const int lower = site.graph.cables()[part / 2].lower; lower >= 0)
      through_uplinks_[lower][part % 2] += coverage[part].flows;
  }
}

float CableReview::carried_by_siblings(PartId part) const {
  const int lower = site.graph.is_cable(part) ? site.graph.cables()[part / 2].lower : -1;
  const size_t uplinks = lower < 0 ? 0 : site.graph.switches()[lower].uplinks.size();
  return uplinks == 0 ? 0 : through_uplinks_[lower][part % 2] / static_cast<float>(uplinks);
}

bool CableReview::should_carry(PartId part) const {
  const CableGraph& graph = site.graph;
  if (!graph.is_cable(part)) return part >= graph.size() && log.routes.revealed(part)->address != 0;
  const CableGraph::Cable& cable = graph.cables()[part / 2];
  if (cable.endpoint >= 0) return usable[cable.endpoint];
  const auto tier_of = [&](int number) { return graph.network().switches[number].tier; };
  return cable.lower >= 0 && cable.upper >= 0 &&
         carried_by_siblings(part) + carried_by_siblings(part ^ 1) > 0 &&
         coverage[graph.part_of_switch(cable.upper)].flows > 0 && tier_of(cable.lower) < tier_of(cable.upper);
}

/// Routing leaves out a link that is down, and then no flow loses anything.
void CableReview::add_absences() {
  // Where fewer of its siblings carry flows, the switch does not spread over all that the plan has.
  constexpr double kMostInUse = 0.7;
  // A flow whose trace has a gap counts a little for each cable that it may have crossed.
  constexpr float kShareByChance = 0.25F;
  const CableGraph& graph = site.graph;
  const auto is_used = [&](int cable) {
    return std::ranges::any_of(
        std::array{CableGraph::upwards(cable), CableGraph::downwards(cable)}, [&](PartId part) {
          return coverage[part].traced || coverage[part].flows > kShareByChance * carried_by_siblings(part);
        });
  };
  for (const CableGraph::Junction& lower : graph.switches()) {
    if (static_cast<double>(std::ranges::count_if(lower.uplinks, is_used)) <
        kMostInUse * static_cast<double>(lower.uplinks.size()))
      continue;
    for (const int cable : lower.uplinks) {
      const PartId part = CableGraph::upwards(cable);
      if (is_used(cable) || !should_carry(part)) continue;
      // Flows that were sent again chose no new way, and are no more than half of all.
      const double expected = (carried_by_siblings(part) + carried_by_siblings(part ^ 1)) / 2;
      own.evidence.push_back({part, false, std::min(diagnosis::kModel.certain, std::exp(expected)),
                              Reason::kLinkDown,
                              fmt::format("carried none of the flows, where the other uplinks of its switch "
                                          "carried {:.0f} each: it is down, or left out of routing",
                                          2 * expected),
                              log.jobs.back()});
    }
  }
}

/// Adds its parts to `settled` if the samples are enough.
void CableReview::settle(CableCase& one, std::set<PartId>& settled) const {
  // Two hiccups may be alike, and one round may be disturbed as a whole.
  constexpr size_t kLeastSamples = 3;
  constexpr size_t kLeastRounds = 2;
  // A rival with less has been told from the likeliest part.
  constexpr float kLeastRival = 0.003F;
  const diagnosis::Belief& belief = one.belief;
  std::set<int> rounds;
  std::vector<double> rates;
  bool has_own = false;
  bool by_runs = true;
  for (const int i : belief.shown) {
    has_own = has_own || samples[i].kind == PathSample::Kind::kOwn;
    by_runs = by_runs && run_of(i) != nullptr;
    if (const Flow* flow = flow_of(i)) rounds.insert(-1 - flow->round);
    if (const PairRun* run = run_of(i)) rounds.insert(run->round);
    if (samples[i].kind == PathSample::Kind::kRate) rates.push_back(samples[i].value);
  }
  if (!belief.leads || (!has_own && (rounds.size() < kLeastRounds || belief.shown.size() < kLeastSamples)))
    return;
  std::vector<Passage> parts = {{belief.part, static_cast<float>(belief.probability)}};
  double probability = belief.probability;
  for (const Passage& rival : belief.rivals) {
    if (belief.probability >= site.options.confidence || rival.chance < kLeastRival ||
        !(by_runs ? pairs.is_exhausted() : is_exhausted()))
      continue;
    parts.push_back(rival);
    probability += rival.chance;
  }
  if (probability < site.options.confidence) return;
  for (const Passage& part : parts) settled.insert(part.part);
  // A slow GPU slows a pair just as its node's link does, and under adaptive routing any one cable passes for
  // its switch. The collectives that follow tell those apart.
  if (by_runs && !std::ranges::all_of(parts, [&](const Passage& at) { return is_trunk(at.part); })) return;
  one.mild = !has_own && !rates.empty() && median_of(rates) > 1 - rate_tolerance();
  if (!one.mild) one.convicted = std::move(parts);
}

void CableReview::open_cases(std::vector<diagnosis::Belief> beliefs) {
  std::set<PartId> settled;
  for (diagnosis::Belief& belief : beliefs) settle(cases.emplace_back(CableCase{std::move(belief)}), settled);
  for (CableCase& one : cases) {
    // A link may have had just one flow under load, so whatever the samples have made likelier is retested.
    one.open = !settled.contains(one.belief.part);
    for (const Passage& part : one.convicted) {
      if (one.convicted.size() == 1 && is_host_link(part.part))
        usable[site.graph.cables()[part.part / 2].endpoint] = false;
    }
  }
}

}  // namespace muster::cables
