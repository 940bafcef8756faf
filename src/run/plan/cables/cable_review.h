#pragma once

#include <vector>

#include "diagnosis/cables/defects.h"
#include "run/plan/cables/own_evidence.h"
#include "run/plan/cables/pair_log.h"

namespace muster::cables {

/// What has crossed a part.
struct Coverage {
  /// Flows that arrived, and the packets of all, each by its chance of having crossed.
  float flows = 0;
  float packets = 0;
  /// Proof of having been crossed by a flow at its full rate, and by one that watched a collective.
  float full = 0;
  float watched = 0;
  /// A trace has shown that a flow crossed it, and not only that it may have.
  bool traced = false;
};

/// Where a suspect stands.
struct CableCase {
  diagnosis::Belief belief;
  /// The parts of which one is convicted: its own, and any that no flow has told from it. Empty if none is.
  std::vector<diagnosis::Passage> convicted;
  /// It is as slow as believed, which is too little to call a fault.
  bool mild = false;
  /// More flows are wanted.
  bool open = false;
};

/// All that the evidence says about a cohort's cables. It refers to the site, and not to the evidence.
class CableReview {
 public:
  CableReview(const CableSite& cable_site, const Evidence& evidence);

  /// Whether no more flows are to be sent, whatever is open.
  bool is_exhausted() const;
  /// Whether it is a direction of a cable that flows between usable endpoints should cross.
  bool should_carry(diagnosis::PartId part) const;
  /// How many flows the other uplinks of its lower switch have carried each, in its direction.
  float carried_by_siblings(diagnosis::PartId part) const;
  bool is_host_link(diagnosis::PartId part) const {
    return site.graph.is_cable(part) && site.graph.cables()[part / 2].endpoint >= 0;
  }
  bool is_trunk(diagnosis::PartId part) const { return site.graph.is_cable(part) && !is_host_link(part); }
  /// Whether a flow's full rate fills the links, as it does not where they are faster than a CPU.
  bool fills_links() const { return fills_links_; }
  /// Whether uplinks are loaded by a collective, which flows then watch.
  bool needs_watch() const {
    return site.options.saturate_uplinks && site.on_gpus && has_measured_rates_ && !fills_links_;
  }

  /// Each null unless the sample is of one.
  const Flow* flow_of(int sample) const;
  const PairRun* run_of(int sample) const;

  const CableSite& site;
  std::set<std::string> lost_nodes;
  FlowLog log;
  PairLog pairs;
  OwnReadings own;
  /// Those of the flows, then of the pairs, then of `own`. A sample's source is its place there.
  std::vector<diagnosis::PathSample> samples;
  std::vector<Coverage> coverage;
  std::vector<CableCase> cases;
  std::array<double, 2> background{};
  /// By endpoint: it can take part in further flows.
  std::vector<bool> usable;
  /// Endpoints that answer and yet receive no flow, and rails on which none arrives: a filter's doing.
  std::vector<int> filtered;
  std::set<int> closed_rails;
  /// Flows that lost packets in full queues.
  int congested = 0;

 private:
  struct RateLevel {
    double megabits = 0;
    bool filled = false;
  };
  /// A rail, and the number of links between switches.
  using PathClass = std::pair<int, int>;

  void find_usable(const Evidence& evidence);
  PathClass class_of(const Flow& flow) const;
  /// Returns the noise of the rates.
  double learn_levels();
  void add_samples();
  void add_absences();
  void settle(CableCase& one, std::set<diagnosis::PartId>& settled) const;
  void open_cases(std::vector<diagnosis::Belief> beliefs);

  size_t first_run_sample_ = 0;
  std::vector<bool> ignored_;
  std::map<PathClass, RateLevel> levels_;
  /// By switch, the flows that went up from it and came down to it.
  std::vector<std::array<float, 2>> through_uplinks_;
  bool has_measured_rates_ = false;
  bool fills_links_ = false;
};

}  // namespace muster::cables
