#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/sqlite/database.h"
#include "run/engine/journal.h"

// A run as the rows of a journal. Each part is one JSON record. The table `checksum` holds the sum of the
// CRC-32s of them all, each taken with its place, so a record that is changed, moved, lost or stale shows.

namespace muster {

/// Raised when a release stores something that earlier ones would misread. Adding a field does not raise it.
constexpr int kJournalVersion = 2;

/// The checksums of a journal's records.
class Checksums {
 public:
  /// `place` is such as "job 0 12". It replaces what was there.
  void note(const std::string& place, std::string_view record);
  /// What total() would be with `newer` taken in.
  int64_t total_with(const Checksums& newer) const;
  void take(const Checksums& newer);
  int64_t total() const { return total_; }

 private:
  void set(const std::string& place, uint32_t checksum);

  std::map<std::string, uint32_t> by_place_;
  int64_t total_ = 0;
};

struct StoredRun {
  Run run;
  Checksums checksums;
};

// Each of these is one transaction, and throws CouldNotTest as Database does.

/// Into an empty database.
Checksums write_run(Database& database, const Run& run);
/// `checksums` are the journal's, and stay so.
void write_changes(Database& database, const Run& run, const Changes& changes, Checksums& checksums);
/// Throws InvalidInput if the journal is damaged or of a newer format.
StoredRun read_run(Database& database);
/// Brings a journal that read_run has accepted to the present format.
void migrate_journal(Database& database, const Checksums& checksums);

}  // namespace muster
