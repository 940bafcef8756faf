#pragma once

#include <map>
#include <mutex>
#include <set>

#include "clients/kube/manager.h"

namespace muster::preflight {

/// Keeps a probe image that cannot be pulled from stranding jobs. Pull secrets belong to namespaces, and so
/// does a pause: no tenant can switch another's checks off.
class PullGuard {
 public:
  /// A pod that has waited for `image` for `patience` starts unchecked, unless it blocks when untested.
  PullGuard(kube::Manager& manager, std::string image, Duration patience);

  /// Why pods of that namespace get no check for now; empty if they do. From any thread.
  std::string why_paused(const std::string& ns) const;

 private:
  struct Trouble {
    std::set<std::string> stuck_pods;
    /// After the last has gone, a pod is let try again only after a while.
    Time paused_until;
    std::string cause;

    bool pauses() const { return !stuck_pods.empty() || current_time() < paused_until; }
  };

  /// Empty unless the pod waits for the image.
  std::string pull_failure(const Doc& pod) const;
  void note(const Doc& before, const Doc& after);
  std::optional<Duration> release(const kube::Key& key);

  kube::Manager& manager_;
  kube::Informer& pods_;
  std::string image_;
  Duration patience_;
  mutable std::mutex mutex_;
  std::map<std::string, Trouble> troubles_;
};

}  // namespace muster::preflight
