#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/fd.h"
#include "run/engine/journal.h"
#include "run/journal/job_logs.h"
#include "run/journal/records.h"
#include "run/journal/reserve.h"

namespace muster {

/// A run's journal in its folder, held for writing by one process at a time. It holds room on the disk
/// for the verdict, and if that is used up the logs give way.
class SqliteJournal final : public Journal {
 public:
  /// Stores a run as it stands. Until that is whole, the folder holds no journal. Throws CouldNotTest.
  static SqliteJournal create(const std::string& folder, const Run& run);
  /// Throws InvalidInput if the run is going on in another process, is damaged, or is of a newer format.
  /// An older format is migrated.
  static SqliteJournal reopen(const std::string& folder);

  void record(const Run& run, const Changes& changes) override;
  void append_log(const std::string& job, std::string_view text) override;

 private:
  SqliteJournal(const std::string& folder, Fd lock, Database database, const Run& run, Checksums checksums);

  /// False once there is no more to be had.
  bool make_room();

  Fd lock_;
  Database database_;
  Checksums checksums_;
  /// Null once it has been given up.
  std::unique_ptr<Reserve> reserve_;
  bool logs_shrunk_ = false;
  /// Null if none are kept.
  std::unique_ptr<JobLogs> logs_;
  /// The later attempts whose start is marked in the log.
  std::map<std::string, int> logged_attempts_;
};

/// Reads a run, also one that is going on. Throws InvalidInput if the journal is damaged or of a newer
/// format.
Run load_run(const std::string& folder);
/// Whether a process is carrying the run out now.
bool is_being_run(const std::string& folder);

}  // namespace muster
