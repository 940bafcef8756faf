#include "operator/runs/kept_logs.h"

#include <fmt/core.h>

#include <set>

#include "base/bytes/bytes.h"
#include "base/logging/log.h"
#include "clients/kube/object.h"

namespace muster::runs {
namespace {

constexpr const char* kLogKey = "log.gz";
constexpr const char* kLogJobKey = "job";

/// They are numbered, so that a reader needs no right to list ConfigMaps.
kube::Key log_key(const kubernetes::RunScope& site, size_t number) {
  return {site.ns, site.name_for(fmt::format("log-{}", number))};
}

/// Between lines, where there are any, since a secret is known only whole.
void cut_middle(std::string& log) {
  if (log.size() <= KeptLogs::kMostBytes) return;
  const size_t head = log.rfind('\n', KeptLogs::kMostBytes / 4) + 1;
  const size_t tail = std::min(log.find('\n', log.size() - KeptLogs::kMostBytes / 4 * 3), log.size());
  log.replace(head, tail - head, "[muster left lines out here]");
}

}  // namespace

void KeptLogs::append(const std::string& job, std::string_view text) {
  if (kept_ >= kMostJobs) return;
  std::string& log = open_[job];
  log += text;
  if (log.size() > 2 * kMostBytes) cut_middle(log);
}

void KeptLogs::close(const Run& run, const Job& job) {
  auto entry = open_.extract(job.name);
  if (!entry || job.result->outcome == Outcome::kPassed || kept_ >= kMostJobs) return;
  if (!redactor_) redactor_.emplace(run);
  cut_middle(entry.mapped());
  const std::string packed = to_base64(gzip(redactor_->redact_excerpt(entry.mapped())));
  try {
    for (kept_ = kept_.value_or(0); *kept_ < kMostJobs;) {
      Doc map = site_.new_object(kube::kConfigMaps, log_key(site_, ++*kept_).name);
      kube::set_owner(map, site_.owner);
      kube::at(map, {"data", kLogJobKey}) = job.name;
      kube::at(map, {"binaryData", kLogKey}) = packed;
      if (client_.create_if_absent(kube::kConfigMaps, map)) return;
    }
  } catch (const kube::ApiError& error) {
    --*kept_;
    log_warning(fmt::format("the log of {} was not kept: {}", job.name, error.what()));
  }
}

std::map<std::string, std::string> read_kept_logs(const kube::Client& client,
                                                  const kubernetes::RunScope& site, const Run& run) {
  std::set<std::string> jobs;
  for (const Workflow& workflow : run.workflows) {
    for (const Job& job : workflow.jobs) jobs.insert(job.name);
  }
  std::map<std::string, std::string> logs;
  for (size_t number = 1; number <= KeptLogs::kMostJobs; ++number) {
    const std::optional<Doc> map = client.find(kube::kConfigMaps, log_key(site, number));
    if (!map) break;
    // The name becomes a file's, and the namespace's users can write here.
    if (const std::string job = (*map)["data"][kLogJobKey].text(); jobs.contains(job) && !contains(job, "/"))
      logs[job] = gunzip(from_base64((*map)["binaryData"][kLogKey].text()));
  }
  return logs;
}

}  // namespace muster::runs
