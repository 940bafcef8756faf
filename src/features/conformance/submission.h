#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "clients/kube/informer.h"
#include "features/conformance/survey.h"

namespace muster::conformance {

/// One gang in the cluster, watched from before its first object exists. Calls throw CouldNotTest, also once
/// the time_limit has stopped.
class Submission {
 public:
  /// Refers to `scheduler` and `time_limit`.
  Submission(kube::Client client, const ServedScheduler& scheduler, TestGang gang,
             const TimeLimit& time_limit);

  void submit();
  /// Takes in every change that has been seen, waiting for one until `until`.
  void follow(Time until);
  /// Reads everything afresh, in case the watch lags. A binding is never undone, so only a member's deletion
  /// could hide one, and that shows too.
  void confirm();
  void withdraw();

  const TestGang& gang() const { return gang_; }
  /// Each as last seen, those that have gone too.
  std::vector<Doc> pods() const;
  /// The first object that somebody else deleted before it had done its part. Empty if there is none.
  const std::string& lost() const { return lost_; }
  const SchedulerReply& answer() const { return answer_; }

  /// Adds what was applied, the group's status and each member's state to the running phase.
  void record(Recorder& recorder) const;

 private:
  struct Change {
    bool of_pod = false;
    Doc object;
    bool gone = false;
  };

  void listen_to(kube::Informer& informer, bool of_pods);
  Doc create(const Doc& object) const;
  void take(Change change);
  kube::Selection members() const { return {gang_.ns, std::string(kMemberLabel) + "=" + gang_.name}; }

  kube::Client client_;
  const ServedScheduler& scheduler_;
  TestGang gang_;
  const TimeLimit& time_limit_;
  std::vector<Doc> objects_;

  std::map<std::string, Doc, decltype(&natural_less)> pods_{natural_less};
  Doc group_;
  std::string lost_;
  SchedulerReply answer_;

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::vector<Change> changes_;
  kube::Informer pod_informer_;
  std::optional<kube::Informer> group_informer_;
};

}  // namespace muster::conformance
