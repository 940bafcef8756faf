#include "run/plan/speed.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "logs/metrics.h"

namespace muster {
namespace {

/// Linux's base time slice, on eight cores or more.
constexpr double kSliceSeconds = 0.003;

}  // namespace

bool is_speed(std::string_view metric) {
  return find_metric(metric) != nullptr && metric != kAlgBandwidth && metric != kGoodput;
}

double tolerance_of(std::string_view metric, const Conditions& conditions) {
  double tolerance = 0.08;
  if (!conditions.on_gpus) {
    // Within a host a CPU's figure is that of whatever else runs there.
    tolerance = conditions.nodes == 1 || metric == kGemmFlops ? 0.6 : 0.13;
  } else if (metric == kHostToDevice || metric == kDeviceToHost) {
    // Sound GPUs differ with their NUMA placement. A link at half its width is still caught.
    tolerance = 0.4;
  } else if (metric == kGemmFlops || metric == kPeerBandwidth) {
    // Sound GPUs of one node differ by 5% and more, with their cooling and their silicon.
    tolerance = 0.15;
  }
  // The worst window may be slower than the median by the same share again.
  return conditions.worst_window ? 1 - (1 - tolerance) * (1 - tolerance) : tolerance;
}

Standard standard_at(std::string_view metric, double healthy, double tolerance, double deviation) {
  constexpr double kDeviations = 4;
  constexpr double kGreatestAllowance = 0.99;
  const double share = 1 - std::min(std::max(tolerance, kDeviations * deviation), kGreatestAllowance);
  const Metric* known = find_metric(metric);
  return {healthy, known == nullptr || known->higher_is_better ? healthy * share : healthy / share};
}

Standard standard_among(std::string_view metric, std::vector<double> peers, double tolerance) {
  // One part in this many may be better built than the rest, or lucky, and condemns nobody.
  constexpr size_t kOneIn = 8;
  // But no build or luck explains this many tolerances.
  constexpr double kGrossLead = 4;
  const auto ratio = [&](double a, double b) { return speed_ratio(metric, a, b); };
  std::ranges::sort(peers, [&](double a, double b) { return ratio(a, b) > 1; });
  double top = peers[(peers.size() - 1) / kOneIn];
  if (ratio(top, peers[0]) < std::pow(1 - tolerance, kGrossLead)) top = peers[0];
  std::erase_if(peers, [&](double value) { return ratio(value, top) < 1 - tolerance; });
  const double healthy = median_of(peers);
  return standard_at(metric, healthy, tolerance, peers.size() > 2 ? robust_deviation(peers) / healthy : 0);
}

bool CpuTransfer::is_brief(double speed) const {
  // This much crosses even a slow link at once, however long busy hosts take over it.
  constexpr uint64_t kMostBytesOfLatency = 64 << 10;
  return bytes <= kMostBytesOfLatency || static_cast<double>(bytes) < speed * 1e9 * kSliceSeconds;
}

double CpuTransfer::least_speed() const {
  // A ring has about two steps for each node, and on a busy host a step may wait more than once.
  constexpr double kSlicesPerNode = 5;
  return static_cast<double>(bytes) / 1e9 / (kSliceSeconds * kSlicesPerNode * static_cast<double>(nodes));
}

}  // namespace muster
