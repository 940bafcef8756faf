#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/sqlite/database.h"
#include "features/nvlink/control/stored_domain.h"
#include "features/nvlink/control/stored_reading.h"
#include "features/nvlink/model/metrics.h"
#include "features/nvlink/model/requests.h"

namespace muster::nvlink {

/// Raised, with a migration and a fixture, by a change that an older release would misread.
constexpr int kStoreVersion = 1;
constexpr int kMostChangesAtOnce = 1000;

/// A controller's state in FOLDER/fabric.db, for one thread at a time. What a method writes is on disk, all
/// or none of it, when it returns. Each throws CouldNotTest.
class Store {
 public:
  /// Makes what is missing, and keeps other servers out. Throws InvalidInput for a newer format.
  explicit Store(const std::string& folder);

  std::vector<StoredDomain> domains();
  Verdicts verdicts();
  /// What each observed host has shown.
  std::map<std::string, HostReading> readings();
  uint64_t revision();
  /// Oldest first: those after a revision, or the latest. An empty domain means all.
  std::vector<Change> changes(std::optional<uint64_t> after, const std::string& domain);

  /// Logs the change, drops the domains with the UUIDs in `dropped`, and stores the others.
  void write(const Change& change, const std::vector<const NvlinkDomain*>& domains,
             const Strings& dropped = {});
  void write(const Verdicts& verdicts);
  /// Touches the disk only for a host that has shown something new.
  void write(const std::map<std::string, HostReading>& readings);
  void forget_readings();

 private:
  std::string path_;
  Fd lock_;
  Database database_;
  /// By host, the records that this process has written.
  std::map<std::string, std::string> written_readings_;
};

}  // namespace muster::nvlink
