#pragma once

#include <optional>
#include <vector>

#include "run/plan/diagnosis/assessment.h"
#include "run/plan/preflight/check_list.h"

namespace muster::preflight {

/// The probe's figure for each group of a split.
inline constexpr std::string_view kGroupBandwidth = "groupBandwidthGBps";

/// How many times slower than its peers an oversubscribed uplink may make a sound group.
inline constexpr double kDesignLoss = 2.5;

/// One run, as the inference has weighed it.
struct Reading {
  enum class Grade { kGood, kObstacle, kBad };

  const Job* job = nullptr;
  Grade grade = Grade::kGood;
  /// Bus bandwidth, or for a node's check its slowest GPU's TFLOP/s. Unset where speed is not judged.
  std::optional<double> figure;
  /// Unset if there was nothing to compare it with. A loss is the logarithm of how many times slower it was.
  std::optional<double> loss;
  /// The greatest loss that a sound network may have caused.
  double design_loss = 0;
  /// It was as fast as its peers, and needed no excuse.
  bool vouches = false;
  /// The GPUs, or the groups of a split, that were far slower than the others in the same run.
  Strings slow_parts;

  bool bad() const { return grade == Grade::kBad; }
  bool slow() const { return bad() && job->passed(); }
  /// As a finding gives them.
  Reason reason() const { return slow() ? Reason::kSlow : job->result->reason; }
  std::optional<double> slowdown() const;
  /// "62% slower than its peers: 0.9 GB/s against 2.4", or the job's own message.
  std::string describe() const;
};

/// The runs of groups and links, and the nodes' own checks that were timed.
std::vector<diagnosis::Sample> samples_for(const CheckList& check_list, const Evidence& evidence);

/// The least loss that stops a job, as a logarithm.
double stopping_loss(const diagnosis::Assessment& state);

/// For each job that ended by itself, in order.
std::vector<Reading> take_readings(const diagnosis::Assessment& state);

}  // namespace muster::preflight
