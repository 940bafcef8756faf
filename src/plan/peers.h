#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "cel/threshold.h"
#include "plan/job.h"

namespace muster {

/// What comparable groups measured: those of one cohort and size, with NVLink set alike, whose workload
/// succeeded. A group that is the only one of its size also has those of nearly that size.
class Peers {
 public:
  struct Summary {
    PeerFigures figures;
    size_t count = 0;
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
    std::string metric;

    auto operator<=>(const Key&) const = default;
  };
  static bool nearly_alike(const Key& a, const Key& b);
  static Key key_of(const Trial& trial, const std::string& metric);

  std::map<Key, Summary> summaries_;
};

/// "busBandwidthGBps was 450.2 on gpu3 in window 7", with the parts that are known.
std::string describe_figure(const Figure& figure);

}  // namespace muster
