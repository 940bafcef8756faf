#include "run/plan/speed.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "logs/metrics.h"

namespace muster {
namespace {

/// Linux's base time slice, on eight cores or more.
constexpr double kSliceSeconds = 0.003;

// Shares of its speed that a sound part may lose. docs/speed.md has the measurements.
/// Published figures of sound GPU collectives differ by a few percent.
constexpr double kGpuTolerance = 0.08;
/// Sound GPUs of one node differ by 5% and more, with their cooling and their silicon.
constexpr double kGemmTolerance = 0.15;
/// Sound GPUs differ with their NUMA placement. A link at half its width is still caught.
constexpr double kHostCopyTolerance = 0.4;
/// Copies share the host's memory with other tenants. Sound H100s read up to 27% below their best.
constexpr double kHostCopyVariation = 0.3;
/// Above the scatter of Gloo over the Slurm lab's links, beside busy compilers.
constexpr double kCpuLinkTolerance = 0.13;
/// Within a host a CPU's figure is that of whatever else runs there.
constexpr double kCpuHostTolerance = 0.6;

bool is_host_copy(std::string_view metric) { return metric == kHostToDevice || metric == kDeviceToHost; }

}  // namespace

bool is_speed(std::string_view metric) {
  return find_metric(metric) != nullptr && metric != kAlgBandwidth && metric != kGoodput;
}

double tolerance_of(std::string_view metric, const Conditions& conditions) {
  double tolerance = metric == kGemmFlops || metric == kPeerBandwidth ? kGemmTolerance : kGpuTolerance;
  if (is_host_copy(metric)) tolerance = kHostCopyTolerance;
  if (!conditions.on_gpus)
    tolerance = conditions.nodes == 1 || metric == kGemmFlops ? kCpuHostTolerance : kCpuLinkTolerance;
  // The worst window may be slower than the median by the same share again.
  return conditions.worst_window ? 1 - (1 - tolerance) * (1 - tolerance) : tolerance;
}

double tolerance_between_runs(std::string_view metric, double tolerance) {
  return is_host_copy(metric) ? 1 - (1 - tolerance) * (1 - kHostCopyVariation) : tolerance;
}

Standard standard_at(std::string_view metric, double healthy, double tolerance, double deviation) {
  constexpr double kDeviations = 4;
  constexpr double kGreatestAllowance = 0.99;
  const double share = 1 - std::min(std::max(tolerance, kDeviations * deviation), kGreatestAllowance);
  const Metric* known = find_metric(metric);
  return {healthy, known == nullptr || known->higher_is_better ? healthy * share : healthy / share};
}

Standard standard_among(std::string_view metric, std::vector<double> peers, double tolerance) {
  peers = best_cluster(std::move(peers), tolerance,
                       [&](double a, double b) { return speed_ratio(metric, a, b); });
  const double healthy = median_of(peers);
  return standard_at(metric, healthy, tolerance, peers.size() > 2 ? robust_deviation(peers) / healthy : 0);
}

double CpuTransfer::brief_above() const {
  // This much crosses even a slow link at once, however long busy hosts take over it.
  constexpr uint64_t kMostBytesOfLatency = 64 << 10;
  return bytes <= kMostBytesOfLatency ? 0 : static_cast<double>(bytes) / 1e9 / kSliceSeconds;
}

double CpuTransfer::least_speed() const {
  // A ring has about two steps for each node, and on a busy host a step may wait more than once.
  constexpr double kSlicesPerNode = 5;
  return static_cast<double>(bytes) / 1e9 / (kSliceSeconds * kSlicesPerNode * static_cast<double>(nodes));
}

}  // namespace muster
