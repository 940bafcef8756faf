#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "formats/cel/threshold.h"
#include "run/plan/job.h"
#include "run/plan/speed.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// What comparable groups measured: those of one cohort and size, with NVLink set alike, whose workload
/// succeeded. A group that is the only one of its size also has those of nearly that size. Retries do not
/// count, or a slow group would become its own reference.
class Peers {
 public:
  struct Summary {
    PeerFigures figures;
    /// From the worst to the best, or the other way where less is better.
    std::vector<double> values;
    /// All the figures are of one group, or of one device.
    bool alone = false;
  };

  explicit Peers(std::span<const Job> jobs);
  /// Null if no such group measured `metric`.
  const Summary* find(const Trial& trial, const std::string& metric) const;

 private:
  struct Key {
    size_t cohort = 0;
    size_t nodes = 0;
    std::optional<bool> mnnvl;
    bool brief = false;
    bool ring = false;
    std::string metric;

    auto operator<=>(const Key&) const = default;
  };
  static bool nearly_alike(const Key& a, const Key& b);
  static Key key_of(const Trial& trial, const std::string& metric);

  std::map<Key, Summary> summaries_;
};

/// Whether the cohort has a threshold on the metric, or on the same speed in other units.
bool has_threshold(const Cohort& cohort, std::string_view metric);

/// Whether the metric is held to its peers. A threshold that the user or a catalog gives replaces that.
bool is_held_to_peers(const WorkflowSpec& workflow, const Cohort& cohort, std::string_view metric);

/// The largest that the job sent, or 0 if that is not known.
uint64_t largest_message(const Cohort& cohort, const Job& job);

/// Nothing unless the metric is of a transfer between CPUs, of a known size.
std::optional<CpuTransfer> cpu_transfer_of(const Cohort& cohort, const Job& job, std::string_view metric);
/// The speed down to which the hosts' schedulers account for a figure of the job, where its peers reach
/// `healthy`. Infinity unless it is of a brief transfer between CPUs.
double excused_speed(const Cohort& cohort, const Job& job, std::string_view metric, double healthy);
/// Whether the job has figures, and each would be excused even as the best of its peers.
bool is_too_brief_to_time(const Cohort& cohort, const Job& job);

/// For groups of that many nodes.
double tolerance_in(const WorkflowSpec& workflow, const Cohort& cohort, std::string_view metric,
                    size_t nodes);

/// "busBandwidthGBps was 450.2 on gpu3 in window 7", with the parts that are known.
std::string describe_figure(const Figure& figure);
/// The same, and then ", 50% slower than its peers' 900.4".
std::string describe_slowness(const Figure& figure, double healthy);

}  // namespace muster
