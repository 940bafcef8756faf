#pragma once

#include <map>
#include <optional>
#include <vector>

#include "diagnosis/cables/table_routes.h"
#include "run/plan/cables/site.h"

namespace muster::cables {

/// The workload on two nodes, as a measure of the slowest cable between them.
struct PairRun {
  std::string job;
  int round = 0;
  Strings nodes;
  /// Both ways, on each adapter that it used.
  diagnosis::PathRoute route;
  /// Its bus bandwidth, and that over the one of sound pairs on the same adapters.
  double gbps = 0;
  double share = 1;
};

/// An InfiniBand subnet's routes, and the pairs that have run over them. It refers to the site.
class PairLog {
 public:
  /// The runs' routes go into `pool`.
  PairLog(const CableSite& site, std::span<const Job> jobs, diagnosis::RoutePool& pool);

  bool has_routes() const { return routes_.has_value(); }
  /// The parts that two nodes' traffic crosses, each once; with an `adapter`, through that alone. Empty if
  /// that is not known.
  std::vector<diagnosis::Passage> way_between(const std::string& a, const std::string& b,
                                              const std::optional<std::string>& adapter) const;
  /// By node, its adapters' endpoints.
  const std::map<std::string, std::map<std::string, int>>& adapters() const { return adapters_; }
  bool is_exhausted() const;

  std::vector<PairRun> runs;
  int rounds = 0;
  /// The standard deviation of sound pairs' shares.
  double noise = 0;
  /// Why there are no routes, where they are wanted.
  std::optional<std::string> trouble;

 private:
  void read_tables(const CableSite& site, std::span<const Job> jobs);

  std::optional<diagnosis::TableRoutes> routes_;
  std::map<std::string, std::map<std::string, int>> adapters_;
};

}  // namespace muster::cables
