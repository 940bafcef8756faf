#include "logs/nccl/run.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "logs/metrics.h"

namespace muster {
namespace {

double peak_of(const NcclRun& run, double NcclRun::Sums::*column) {
  double peak = 0;
  for (const auto& [size, sums] : run.by_size) peak = std::max(peak, sums.*column / sums.count);
  return peak;
}

double at_largest_size(const NcclRun& run, double NcclRun::Sums::*column) {
  return run.by_size.empty() ? 0 : run.by_size.rbegin()->second.*column / run.by_size.rbegin()->second.count;
}

double figure_of(const NcclRun& run, double NcclRun::Sums::*column) {
  return run.over_tcp || run.collapses() ? at_largest_size(run, column) : peak_of(run, column);
}

void complain_about(const NcclRun& run, Complaints& complaints) {
  const Site site{.host = run.host};
  if (run.data_check() == DataCheck::kFailed) {
    std::string message = "the collective gave wrong data";
    if (run.first_wrong_size) message += fmt::format(", first at {} bytes", *run.first_wrong_size);
    complaints.add(Weight::kBadData, {FailureClass::kWrongData, site, message, false, true});
  }
  if (run.collapses()) {
    complaints.add_warning(FailureClass::kNetwork, site,
                           fmt::format("the bus bandwidth falls from {} to {} GB/s at the largest size",
                                       format_figure(peak_of(run, &NcclRun::Sums::bus)),
                                       format_figure(run.bus_bandwidth_gbps())));
  }
  if (run.too_slow) {
    complaints.add(Weight::kSymptom, {FailureClass::kNetwork, site,
                                      "the average bus bandwidth is below NCCL_TESTS_MIN_BW", false, true});
  }
}

}  // namespace

void NcclRun::add(const NcclRow& row) {
  if (keep_rows && rows.size() < kMaxRows) rows.push_back(row);
  Sums& sums = by_size[row.size_bytes];
  sums.alg += row.alg_bandwidth_gbps;
  sums.bus += row.bus_bandwidth_gbps;
  ++sums.count;
  if (by_size.size() > kMaxSizes) by_size.erase(by_size.begin());
  add_check(row);
}

void NcclRun::add_check(const NcclRow& row) {
  checked |= row.checked;
  deviation = std::max(deviation, row.deviation);
  if (row.wrong > 0 && !first_wrong_size) first_wrong_size = row.size_bytes;
}

void NcclRun::add_host(std::string_view name) {
  constexpr size_t kMaxNameBytes = 255;
  name = name.substr(0, kMaxNameBytes);
  if (!name.empty() && hosts.size() < kMaxHosts && !hosts.contains(name)) hosts.emplace(name);
}

DataCheck NcclRun::data_check() const {
  // Rounding errors grow with the ranks. Where the log does not list them, allow for a large job.
  const double peers = ranks > 1 ? ranks - 1 : 4096;
  if (first_wrong_size || out_of_bounds.value_or(deviation > peers)) return DataCheck::kFailed;
  // The footer says "0 OK" also when nothing was checked.
  return checked ? DataCheck::kPassed : DataCheck::kUnchecked;
}

// Training sends the large sizes. A sound sweep levels off there, or dips as NCCL changes its protocol.
bool NcclRun::collapses() const {
  // Smaller ones are over too soon to be timed well.
  constexpr uint64_t kLargeBytes = 16 << 20;
  return !over_tcp && !by_size.empty() && by_size.rbegin()->first >= kLargeBytes &&
         2 * at_largest_size(*this, &Sums::bus) < peak_of(*this, &Sums::bus);
}

double NcclRun::bus_bandwidth_gbps() const { return figure_of(*this, &Sums::bus); }
double NcclRun::alg_bandwidth_gbps() const { return figure_of(*this, &Sums::alg); }

void NcclSummary::add(const NcclRun& run, Complaints& complaints) {
  complain_about(run, complaints);
  Observation& all = observation_;
  const bool first = !all.started;
  all.started = true;
  all.complete = run.complete() && (first || all.complete);
  const DataCheck check = run.data_check();
  if (first || check == DataCheck::kFailed || all.data_check == DataCheck::kPassed) all.data_check = check;
  all.ranks = std::max(all.ranks, run.ranks);
  all.hosts = std::max(all.hosts, static_cast<int>(run.hosts.size()));
  if (run.by_size.empty()) return;

  const Figure bus{std::string(kBusBandwidth), run.bus_bandwidth_gbps()};
  const Figure alg{std::string(kAlgBandwidth), run.alg_bandwidth_gbps()};
  if (all.figures.empty()) all.figures = {bus, alg};
  if (alg.value < all.figures[1].value) all.figures[1] = alg;
  if (bus.value > all.figures[0].value) return;
  all.figures[0] = bus;
  all.sweep = {};
  for (const auto& [size, sums] : run.by_size) {
    all.sweep.size_bytes.push_back(size);
    all.sweep.bus_bandwidth_gbps.push_back(sums.bus / sums.count);
  }
}

}  // namespace muster
