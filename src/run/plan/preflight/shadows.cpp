#include "run/plan/preflight/shadows.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace muster::preflight {
namespace {

/// The runs that went over one uplink.
struct Record {
  std::map<std::string, const Reading*> bad;
  size_t good = 0;
};
using Records = std::map<std::string, Record>;

Records records_by_switch(const diagnosis::Assessment& state, const std::vector<Reading>& readings) {
  std::map<const Job*, const Reading*> by_job;
  for (const Reading& reading : readings) by_job[reading.job] = &reading;
  Records records;
  for (const diagnosis::Sample& sample : state.samples) {
    const Reading* reading = by_job.at(sample.job);
    for (const diagnosis::Crossing& crossing : sample.crossings) {
      Record& record = records[state.layout.switches[crossing.over].name];
      if (reading->bad()) record.bad[sample.job->name] = reading;
      // With no peer to be compared with, a run passes whatever its speed.
      if (!reading->bad() && reading->loss) ++record.good;
    }
  }
  return records;
}

/// Null unless exactly one uplink fits.
const Records::value_type* cause_of(const Finding& finding, const Records& records) {
  const auto own = records.find(finding.name);
  if (finding.kind != FindingKind::kUplink || own == records.end() || own->second.good == 0) return nullptr;
  std::vector<const Records::value_type*> causes;
  for (const auto& entry : records) {
    const Record& other = entry.second;
    size_t shared = 0;
    const bool covers = std::ranges::all_of(finding.jobs, [&](const std::string& job) {
      shared += other.bad.count(job);
      return other.bad.contains(job) || !own->second.bad.contains(job);
    });
    if (other.good == 0 && covers && other.bad.size() > shared) causes.push_back(&entry);
  }
  return causes.size() == 1 ? causes[0] : nullptr;
}

Finding blame(const Records::value_type& cause, double confidence) {
  Finding finding{.kind = FindingKind::kUplink, .name = cause.first, .confidence = confidence};
  for (const auto& [job, reading] : cause.second.bad) finding.jobs.push_back(job);
  const Reading& example = *cause.second.bad.begin()->second;
  finding.reason = example.reason();
  finding.slowdown = example.slowdown();
  finding.message = fmt::format("in all {} across it, such as: {}", count_of(finding.jobs.size(), "run"),
                                example.describe());
  return finding;
}

}  // namespace

void replace_shadows(std::vector<Finding>& findings, const diagnosis::Assessment& state,
                     const std::vector<Reading>& readings) {
  if (std::ranges::count(findings, FindingKind::kUplink, &Finding::kind) == 0) return;
  const Records records = records_by_switch(state, readings);
  std::map<std::string, Finding> causes;
  std::erase_if(findings, [&](const Finding& finding) {
    const auto* cause = cause_of(finding, records);
    if (cause != nullptr) causes.emplace(cause->first, blame(*cause, finding.confidence));
    return cause != nullptr;
  });
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.kind == FindingKind::kUplink && causes.contains(finding.name);
  });
  for (auto& [name, finding] : causes) findings.push_back(std::move(finding));
}

}  // namespace muster::preflight
