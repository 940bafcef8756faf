#pragma once

#include <map>
#include <string>

#include "base/fd.h"
#include "engine/journal.h"
#include "journal/database.h"

namespace muster {

/// Raised when a release stores something that earlier ones would misread. Adding a field does not raise it.
constexpr int kJournalVersion = 1;

/// A run's journal in its folder, held for writing by one process at a time.
class SqliteJournal final : public Journal {
 public:
  /// Stores a run as it stands. Until that is whole, the folder holds no journal. Throws CouldNotTest.
  static SqliteJournal create(const std::string& folder, const Run& run);
  /// Throws InvalidInput if the run is going on in another process, or is of a newer format.
  static SqliteJournal reopen(const std::string& folder);

  void record(const Run& run, const Changes& changes) override;
  void append_log(const std::string& job, std::string_view text) override;

 private:
  SqliteJournal(std::string folder, Fd lock);

  std::string folder_;
  Fd lock_;
  Database database_;
  bool keeps_logs_ = true;
  std::map<std::string, Fd> open_logs_;
  /// The later attempts whose start is marked in the log.
  std::map<std::string, int> logged_attempts_;
};

/// Reads a run, also one that is going on. Throws InvalidInput if the journal is damaged or of a newer
/// format.
Run load_run(const std::string& folder);
/// Whether a process is carrying the run out now.
bool is_being_run(const std::string& folder);

}  // namespace muster
