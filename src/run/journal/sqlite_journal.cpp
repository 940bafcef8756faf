#include "run/journal/sqlite_journal.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "run/journal/state_folder.h"

namespace muster {
namespace {

/// A record lock, unlike flock, also holds between the machines that share a home folder.
Fd take_lock(const std::string& folder) {
  Fd lock(open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) throw_system_error("cannot lock the run in " + folder);
  struct flock whole {
    .l_type = F_WRLCK
  };
  if (fcntl(lock.get(), F_OFD_SETLK, &whole) == 0) return lock;
  if (errno == EAGAIN || errno == EACCES)
    throw InvalidInput("the run in {} is still going on in another process", folder);
  // Without locks a reader could roll back a write that is under way.
  throw CouldNotTest(
      "cannot lock the run in {}: {}. The journal needs locks (on Lustre the mount option flock, on NFS "
      "a lock service); or set MUSTER_STATE_DIR to a local folder",
      folder, std::strerror(errno));
}

/// Enough for a job on each node, with the end of its log, and for SQLite's copy of what that replaces.
size_t room_for_verdict(const Run& run) {
  constexpr size_t kKiB = 1024;
  return std::min(512 * kKiB + 16 * kKiB * run.cluster.nodes().size(), 32 * kKiB * kKiB);
}

/// Throws InvalidInput, whatever is wrong.
std::pair<Database, StoredRun> open_stored(const std::string& folder) {
  try {
    Database database(journal_path(folder), Database::Mode::kOpen);
    StoredRun stored = read_run(database);
    return {std::move(database), std::move(stored)};
  } catch (const CouldNotTest& error) {
    throw InvalidInput("cannot read {}", error.what());
  } catch (const InvalidInput& error) {
    throw InvalidInput("cannot read the journal {}: {}", journal_path(folder), error.what());
  }
}

}  // namespace

SqliteJournal::SqliteJournal(const std::string& folder, Fd lock, Database database, const Run& run,
                             Checksums checksums)
    : lock_(std::move(lock)),
      database_(std::move(database)),
      checksums_(std::move(checksums)),
      reserve_(std::make_unique<Reserve>(folder, room_for_verdict(run))) {
  // SQLite's default rollback journal stays: its write-ahead log does not work on network file systems.
  database_.run("PRAGMA journal_mode = TRUNCATE");
  // A simulated run can be had again from its seed: it need not survive a power cut, nor keep its logs.
  if (run.header.simulated) database_.run("PRAGMA synchronous = OFF");
  if (!run.header.simulated) logs_ = std::make_unique<JobLogs>(folder, Redactor(run));
}

SqliteJournal SqliteJournal::create(const std::string& folder, const Run& run) {
  Fd lock = take_lock(folder);
  const std::string draft = journal_path(folder) + ".new";
  Checksums checksums;
  {
    Database database(draft, Database::Mode::kCreate);
    checksums = write_run(database, run);
  }
  if (std::rename(draft.c_str(), journal_path(folder).c_str()) != 0)
    throw_system_error("cannot store " + journal_path(folder));
  return {folder, std::move(lock), {journal_path(folder), Database::Mode::kOpen}, run, std::move(checksums)};
}

SqliteJournal SqliteJournal::reopen(const std::string& folder) {
  Fd lock = take_lock(folder);
  auto [database, stored] = open_stored(folder);
  migrate_journal(database, stored.checksums);
  return {folder, std::move(lock), std::move(database), stored.run, std::move(stored.checksums)};
}

void SqliteJournal::record(const Run& run, const Changes& changes) {
  for (const auto& [workflow, position] : changes.jobs) {
    const Job& job = run.workflows[workflow].jobs[position];
    if (job.result && logs_) logs_->close(job.name);
    if (job.flight && job.attempts > 1 &&
        std::exchange(logged_attempts_[job.name], job.attempts) != job.attempts)
      append_log(job.name, fmt::format("--- attempt {} ---\n", job.attempts));
  }
  while (true) {
    try {
      return write_changes(database_, run, changes, checksums_);
    } catch (const DiskFull&) {
      if (!make_room()) throw;
    }
  }
}

bool SqliteJournal::make_room() {
  if (reserve_) {
    reserve_.reset();
    if (logs_) logs_->stop_growing();
    return true;
  }
  if (!logs_ || std::exchange(logs_shrunk_, true)) return false;
  logs_->shrink();
  return true;
}

void SqliteJournal::append_log(const std::string& job, std::string_view text) {
  if (logs_) logs_->append(job, text);
}

Run load_run(const std::string& folder) { return std::move(open_stored(folder).second.run); }

bool is_being_run(const std::string& folder) {
  const Fd lock(open((folder + "/lock").c_str(), O_RDONLY | O_CLOEXEC));
  struct flock whole {
    .l_type = F_RDLCK
  };
  return lock && fcntl(lock.get(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

}  // namespace muster
