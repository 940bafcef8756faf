#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "api/threshold.h"
#include "plan/job.h"

namespace muster {

/// What comparable groups measured: those of one cohort and size, with NVLink set alike, whose workload
/// succeeded.
class Peers {
 public:
  struct Summary {
    PeerFigures figures;
    size_t count = 0;
  };

  explicit Peers(std::span<const Job> jobs);
  /// Null if no such group measured `metric`.
  const Summary* find(const Trial& trial, const std::string& metric) const;

 private:
  using Key = std::tuple<size_t, size_t, std::optional<bool>, std::string>;
  static Key key_of(const Trial& trial, const std::string& metric);

  std::map<Key, Summary> summaries_;
};

/// "busBandwidthGBps was 450.2 on gpu3 in window 7", with the parts that are known.
std::string describe_figure(const Figure& figure);

}  // namespace muster
