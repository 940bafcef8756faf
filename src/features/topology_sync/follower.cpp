#include "features/topology_sync/follower.h"

#include <map>
#include <set>

#include "base/error.h"
#include "base/poller.h"

namespace muster::topology_sync {
namespace {

using namespace std::chrono_literals;

/// How soon a changed file or an interrupt is seen. The controller's changes come at once.
constexpr Duration kLook = 200ms;
constexpr Duration kRetry = 1s;
/// For changes that no event reports, such as a node that was added to Slurm.
constexpr Duration kRecheck = 60s;

class Follower {
 public:
  Follower(Feed& feed, const Schedulers& schedulers, const Listener& listener)
      : feed_(feed), schedulers_(schedulers), listener_(listener) {}

  void run() {
    for (bool changed = true; interrupt_signal() == 0; changed = feed_.wait_for_change(kLook)) {
      if (changed || current_time() >= progress_[nullptr].due) read();
      for (const std::unique_ptr<SyncTarget>& scheduler : schedulers_) {
        const Progress& progress = progress_[scheduler.get()];
        const bool touched = scheduler->was_touched() && current_time() >= progress.tried + kRetry;
        if (sources_ && (touched || current_time() >= progress.due)) update(*scheduler);
      }
      starting_ = false;
    }
  }

 private:
  /// Of a scheduler, or of the sources.
  struct Progress {
    Time tried;
    Time due;
    bool well = false;
    std::set<std::string> warnings;
  };

  /// `work` gives its warnings.
  void attempt(Progress& progress, const std::string& failure_lead, const std::function<Strings()>& work) {
    Strings warnings;
    try {
      warnings = work();
      progress.well = true;
    } catch (const std::runtime_error& error) {
      if (starting_ && dynamic_cast<const InvalidInput*>(&error) != nullptr) throw;
      warnings = {failure_lead + error.what()};
      progress.well = false;
    }
    progress.tried = current_time();
    progress.due = progress.tried + (progress.well ? kRecheck : kRetry);
    for (const std::string& warning : warnings) {
      if (!progress.warnings.contains(warning)) listener_.warn(warning);
    }
    progress.warnings = {warnings.begin(), warnings.end()};
  }

  void read() {
    Progress& progress = progress_[nullptr];
    const bool was_well = progress.well;
    attempt(progress, "the last good topology stays: ", [&] {
      sources_ = feed_.read();
      for (const std::unique_ptr<SyncTarget>& scheduler : schedulers_) {
        progress_[scheduler.get()].due = {};
        progress_[scheduler.get()].well &= was_well;
      }
      return Strings();
    });
  }

  void update(SyncTarget& scheduler) {
    Progress& progress = progress_[&scheduler];
    attempt(progress, scheduler.name() + " is not up to date: ", [&] {
      const Update update = scheduler.follow(*sources_);
      if (!update.change.empty() || !progress.well) listener_.synced(scheduler.name(), update.change);
      return update.warnings;
    });
  }

  Feed& feed_;
  const Schedulers& schedulers_;
  const Listener& listener_;
  std::optional<Sources> sources_;
  std::map<const SyncTarget*, Progress> progress_;
  bool starting_ = true;
};

}  // namespace

void sync_once(Feed& feed, const Schedulers& schedulers, const Listener& listener) {
  const Sources sources = feed.read();
  for (const std::unique_ptr<SyncTarget>& scheduler : schedulers) {
    const Update update = scheduler->follow(sources);
    for (const std::string& warning : update.warnings) listener.warn(warning);
    listener.synced(scheduler->name(), update.change);
  }
}

void keep_in_sync(Feed& feed, const Schedulers& schedulers, const Listener& listener) {
  Follower(feed, schedulers, listener).run();
}

}  // namespace muster::topology_sync
