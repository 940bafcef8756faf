#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "features/nvlink/control/store.h"
#include "features/nvlink/model/edits.h"
#include "features/nvlink/model/reading.h"

namespace muster::nvlink {

struct Caller {
  std::string who;
  std::string gateway;
};

struct ObservedHosts {
  Strings names;
  /// The names are those that happen to have a file now, so a host that was observed before is observed too.
  bool with_earlier = false;
};

/// Holds the domains, for any thread. A change is made to a copy, which is stored and only then shown, so
/// readers never wait for the disk and never see what a crash could undo.
class PartitionController {
 public:
  using Log = std::function<void(const std::string& line)>;

  /// Takes up the state in `folder`. Throws InvalidInput or CouldNotTest.
  PartitionController(std::vector<DomainDescription> descriptions, const ObservedHosts& observed,
                      const std::string& folder, Missing missing, Log log);

  std::shared_ptr<const Snapshot> snapshot() const;
  /// The present snapshot, once its revision is another or `patience` has passed.
  std::shared_ptr<const Snapshot> snapshot_after(uint64_t revision, Duration patience) const;
  std::vector<Change> changes(std::optional<uint64_t> after, const std::string& domain);
  std::string metrics() const;

  /// Each throws Refusal, or InvalidInput for a malformed request, and has then changed nothing.
  Done change(const Caller& caller, const std::function<Effect(Snapshot&)>& edit);
  Done record(const std::vector<HostVerdict>& verdicts);

  /// Each observed host, with what it had shown before this start.
  const std::map<std::string, HostReading>& first_readings() const { return first_readings_; }
  /// Shows the observed hosts as they were read. It is a change if a clique or some GPU's health is new.
  void observe(const std::map<std::string, HostReading>& readings);

  void log(const std::string& line) const { log_(line); }

 private:
  /// Gives `next` its revision. Throws CouldNotTest.
  void write(Snapshot& next, const Caller& caller, const Effect& effect, const Strings& dropped = {});
  void show(Snapshot next);

  Log log_;
  /// Held through a whole change, and for any use of the store.
  std::mutex changing_;
  Store store_;
  std::map<std::string, HostReading> first_readings_;

  mutable std::mutex showing_;
  mutable std::condition_variable shown_;
  std::shared_ptr<const Snapshot> snapshot_;
  Verdicts verdicts_;
};

}  // namespace muster::nvlink
