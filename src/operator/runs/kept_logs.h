#pragma once

#include <map>

#include "backends/kubernetes/run_scope.h"
#include "clients/kube/client.h"
#include "run/engine/redactor.h"

namespace muster::runs {

/// Keeps the logs of jobs that did not pass, redacted and gzipped, each in a ConfigMap that the run owns. No
/// verdict depends on them, so a failure to store one is only logged.
class KeptLogs {
 public:
  /// The first so many jobs of a run have theirs kept.
  static constexpr size_t kMostJobs = 32;
  /// Of a longer log, the first quarter of this and the last three.
  static constexpr size_t kMostBytes = size_t{256} << 10;

  KeptLogs(kube::Client client, kubernetes::RunScope site)
      : client_(std::move(client)), site_(std::move(site)) {}

  void append(const std::string& job, std::string_view text);
  /// Call when the job has its result.
  void close(const Run& run, const Job& job);

 private:
  kube::Client client_;
  kubernetes::RunScope site_;
  std::map<std::string, std::string> open_;
  std::optional<Redactor> redactor_;
  /// Counted at the first need, since an earlier process may have kept some.
  std::optional<size_t> kept_;
};

/// By job, what was kept of a run. Throws ApiError or InvalidInput.
std::map<std::string, std::string> read_kept_logs(const kube::Client& client,
                                                  const kubernetes::RunScope& site, const Run& run);

}  // namespace muster::runs
