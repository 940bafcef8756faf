#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/common/process_group.h"
#include "base/poller.h"
#include "node/agent/protocol.h"

namespace muster {

/// One process of a job.
struct MemberSpec {
  /// The node that it stands for; empty for the whole group.
  std::string node;
  Strings words;
  Environment env;
  /// If set, `words` start a guard, and this is what the guard runs.
  std::optional<ProgramRequest> guarded;
};

/// Jobs that are made of this machine's processes: launchers, ssh clients or the workload itself.
class ProcessJobs {
 public:
  ProcessJobs();
  ~ProcessJobs();

  void start(const std::string& job, const std::vector<MemberSpec>& members);
  /// Does nothing for a job that is not here.
  void stop(const std::string& job);

  void watch(Poller& poller);
  /// Call after each turn of the poller.
  void collect(std::vector<Event>& events);

  /// Ends what is left, and describes what would not end.
  Strings close();

 private:
  class Member;
  struct Running {
    ProcessGroup gang;
    std::vector<std::unique_ptr<Member>> members;
  };

  std::map<std::string, Running> jobs_;
  Strings unconfirmed_;
};

}  // namespace muster
