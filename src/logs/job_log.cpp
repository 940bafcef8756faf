#include "logs/job_log.h"

#include "logs/crash_rules.h"
#include "logs/lines/scan.h"

namespace muster {

bool JobLog::read_nccl_info(const Line& line) {
  has_output_ = true;
  std::string_view rest = scan::after(line.text, " NCCL ");
  if (!scan::take(rest, "INFO ")) return rest.starts_with("TRACE ");
  if (scan::take(rest, "Using network ") && !line.unfinished) add_transport(rest);
  // Ranks that share a pipe can write into each other's lines.
  return scan::find(rest, "NCCL WARN") == scan::kNowhere && scan::find(rest, ": Test ") == scan::kNowhere;
}

void JobLog::add_transport(std::string_view name) {
  constexpr size_t kMaxTransports = 16;
  constexpr size_t kMaxNameBytes = 40;
  name = trim(name);
  if (name.empty() || name.size() > kMaxNameBytes || contains(name, ":")) return;
  if (transports_.size() < kMaxTransports && !contains(transports_, name)) transports_.emplace_back(name);
}

bool JobLog::read_other(const Line& line) {
  const std::string_view text = trim(line.text);
  const CrashRule* rule = text.empty() ? nullptr : find_crash_rule(text);
  if (rule == nullptr) return false;
  const bool from_benchmark = contains(text, "Test NCCL failure") || contains(text, "Test CUDA failure") ||
                              contains(text, "Test HIP failure") || contains(text, "Test timeout (");
  benchmark_failed_ |= from_benchmark;
  Complaint complaint{rule->failure_class, site_of_crash(*rule, text), std::string(text)};
  if (complaint.site.host.empty()) complaint.site.host = line.host;
  complaint.fatal = from_benchmark;
  // Work that is flushed from a broken queue follows the error that broke it.
  const Weight weight = contains(text, "IBV_WC_WR_FLUSH_ERR") ? Weight::kSymptom : rule->weight;
  complaints_.add(weight, std::move(complaint), weight == rule->weight ? rule->pattern : "flushed");
  return weight <= Weight::kSetup && !contains(text, "NCCL WARN");
}

void JobLog::report(Observation& observation, bool launched) const {
  observation.transports = transports_;
  observation.complaints = complaints_.sorted();
  if (!launched) return;
  std::erase_if(observation.complaints,
                [](const Complaint& complaint) { return complaint.failure_class == FailureClass::kLaunch; });
}

}  // namespace muster
