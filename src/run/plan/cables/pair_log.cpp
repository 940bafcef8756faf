#include "run/plan/cables/pair_log.h"

#include <algorithm>

#include "base/error.h"
#include "base/statistics.h"
#include "logs/metrics.h"
#include "run/plan/speed.h"

namespace muster::cables {

PairLog::PairLog(const CableSite& site, std::span<const Job> jobs, diagnosis::RoutePool& pool) {
  if (!site.runs_pairs) return;
  read_tables(site, jobs);
  for (int i = 0; i < std::ssize(site.graph.endpoints()); ++i) {
    const diagnosis::Endpoint& one = site.graph.endpoints()[i];
    if (one.link >= 0) adapters_[one.node].emplace(one.device, i);
  }
  std::map<std::optional<std::string>, std::vector<size_t>> peers;
  int latest = -1;
  for (const Job& job : jobs) {
    if (job.trial.cohort != site.cohort || job.trial.purpose != kRoutedPair || !job.result || !routes_)
      continue;
    if (std::exchange(latest, job.round) != job.round) ++rounds;
    const std::vector<Figure>& figures = job.result->observation.figures;
    const auto figure = std::ranges::find(figures, kBusBandwidth, &Figure::metric);
    const auto way = way_between(job.trial.nodes.at(0), job.trial.nodes.at(1), job.trial.adapter);
    if (!job.result->workload_succeeded || figure == figures.end() || !(figure->value > 0) || way.empty())
      continue;
    peers[job.trial.adapter].push_back(runs.size());
    runs.push_back({job.name, job.round, job.trial.nodes, pool.add(way), figure->value});
  }
  const double tolerance = tolerance_of(kBusBandwidth, {.nodes = 2});
  std::vector<double> shares;
  for (const auto& [adapter, members] : peers) {
    const std::vector<double> figures = each_of<double>(members, [&](size_t i) { return runs[i].gbps; });
    const double level = standard_among(kBusBandwidth, figures, tolerance).healthy;
    for (const size_t i : members) {
      runs[i].share = runs[i].gbps / level;
      if (runs[i].share > 1 - 2 * tolerance) shares.push_back(runs[i].share);
    }
  }
  if (shares.size() > 2) noise = robust_deviation(shares);
}

/// Those of this run go before a file's, which the subnet manager may have replaced since.
void PairLog::read_tables(const CableSite& site, std::span<const Job> jobs) {
  ForwardingTables live;
  trouble = "no source has them";
  for (const Job& job : jobs) {
    if (job.trial.cohort != site.cohort || job.trial.test != kRoutesTest || !job.result) continue;
    trouble = job.result->message;
    try {
      live = read_forwarding_tables(job.result->observation.records.value_or(""));
    } catch (const InvalidInput& error) {
      trouble = error.what();
    }
  }
  const ForwardingTables& tables = live.empty() ? site.cluster.network.forwarding : live;
  if (tables.empty()) return;
  routes_.emplace(site.graph, tables);
  trouble.reset();
}

std::vector<diagnosis::Passage> PairLog::way_between(const std::string& a, const std::string& b,
                                                     const std::optional<std::string>& adapter) const {
  std::vector<diagnosis::Passage> way;
  if (!adapters_.contains(a) || !adapters_.contains(b)) return way;
  const std::map<std::string, int>& theirs = adapters_.at(b);
  // A ring stays on one rail from node to node.
  for (const auto& [device, own] : adapters_.at(a)) {
    const auto other = theirs.find(device);
    if (other == theirs.end() || device != adapter.value_or(device)) continue;
    if (!routes_->add_way(own, other->second, way) || !routes_->add_way(other->second, own, way)) return {};
  }
  if (way.empty()) return way;
  // The first and the last are hosts' links, which no other way has.
  std::ranges::sort(way.begin() + 1, way.end() - 1, {}, &diagnosis::Passage::part);
  const auto repeated = std::ranges::unique(way, {}, &diagnosis::Passage::part);
  way.erase(repeated.begin(), repeated.end());
  return way;
}

bool PairLog::is_exhausted() const {
  constexpr int kMostRounds = 10;
  return rounds >= kMostRounds;
}

}  // namespace muster::cables
