#pragma once

#include <vector>

#include "base/flows.h"
#include "diagnosis/cables/flow_routes.h"
#include "run/plan/cables/site.h"

namespace muster::cables {

/// Each round's new flows have this many source ports of their own on each NIC.
inline constexpr int kPortsPerRound = 512;

/// A FlowResult between two endpoints.
struct Flow {
  int from = 0;
  int to = 0;
  diagnosis::PathRoute route;
  uint16_t port = 0;
  /// Among the cohort's jobs of the test `paths`.
  uint8_t round = 0;
  FlowMode mode = FlowMode::kLight;
  bool loaded = false;
  bool limited = false;
  /// The first hop answered, so its sender's cable carries packets both ways.
  bool answered = false;
  int32_t sent = 0;
  int32_t lost = 0;
  float queue_us = 0;
  float megabits = 0;

  bool arrived() const { return lost < sent; }
  /// This round was the first to send it.
  bool is_new() const { return (port - kFirstSourcePort) / kPortsPerRound == round; }
};

/// All flows that a cohort's jobs have sent, with their routes. It refers to the site.
struct FlowLog {
  FlowLog(const CableSite& site, std::span<const Job> all_jobs);

  diagnosis::FlowRoutes routes;
  std::vector<Flow> flows;
  /// By round.
  Strings jobs;
  /// Why jobs sent none.
  Strings failures;
  /// By endpoint: the planned port that answered as its first hop, where that is on another switch than its
  /// own.
  std::map<int, diagnosis::PartId> strays;
};

}  // namespace muster::cables
