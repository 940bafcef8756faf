#include "journal/sqlite_journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "doc/fields.h"
#include "doc/parse.h"
#include "doc/write.h"
#include "journal/state_folder.h"

namespace muster {
namespace {

template <class Record>
std::string stored(const Record& record) {
  return to_json(to_doc(record));
}

template <class Record>
Record restored(const std::string& json) {
  return from_doc<Record>(parse_json(json, "a record"));
}

/// A record lock, unlike flock, also holds between the machines that share a home folder.
Fd take_lock(const std::string& folder) {
  Fd lock(open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) throw_system_error("cannot lock the run in " + folder);
  struct flock whole {
    .l_type = F_WRLCK
  };
  if (fcntl(lock.get(), F_OFD_SETLK, &whole) == 0) return lock;
  if (errno == EAGAIN || errno == EACCES)
    throw InvalidInput(fmt::format("the run in {} is still going on in another process", folder));
  // Without locks a reader could roll back a write that is under way.
  throw CouldNotTest(fmt::format(
      "cannot lock the run in {}: {}. The journal needs locks (on Lustre the mount option flock, on NFS "
      "a lock service); or set MUSTER_STATE_DIR to a local folder",
      folder, std::strerror(errno)));
}

void check_version(Database& database) {
  const int64_t version = database.number("PRAGMA user_version");
  if (version == 0) throw InvalidInput("it is not one of muster's");
  if (version > kJournalVersion) {
    throw InvalidInput(fmt::format("it has format {}, and this muster reads up to {}; use a newer muster",
                                   version, kJournalVersion));
  }
}

void write_new(Database& database, const Run& run) {
  database.run(fmt::format("PRAGMA user_version = {}", kJournalVersion));
  database.run("CREATE TABLE run (header TEXT NOT NULL, status TEXT NOT NULL)");
  database.run("CREATE TABLE node (position INTEGER PRIMARY KEY, record TEXT NOT NULL)");
  database.run("CREATE TABLE workflow (position INTEGER PRIMARY KEY, spec TEXT NOT NULL, conclusion TEXT)");
  database.run(
      "CREATE TABLE job (workflow INTEGER, position INTEGER, record TEXT NOT NULL, PRIMARY KEY (workflow, "
      "position))");
  database.run("INSERT INTO run VALUES (?, ?)", {stored(run.header), stored(run.status)});
  for (const Node& node : run.cluster.nodes())
    database.run("INSERT INTO node (record) VALUES (?)", {stored(node)});
  for (int64_t i = 0; i < std::ssize(run.workflows); ++i) {
    const Workflow& workflow = run.workflows[i];
    database.run("INSERT INTO workflow VALUES (?, ?, NULLIF(?, 'null'))",
                 {i, stored(workflow.spec), stored(workflow.conclusion)});
    for (int64_t j = 0; j < std::ssize(workflow.jobs); ++j)
      database.run("INSERT INTO job VALUES (?, ?, ?)", {i, j, stored(workflow.jobs[j])});
  }
}

Run read_all(Database& database) {
  Run run;
  std::vector<Node> nodes;
  database.run("SELECT header, status FROM run", {}, [&](const Strings& row) {
    run.header = restored<RunHeader>(row[0]);
    run.status = restored<RunStatus>(row[1]);
  });
  database.run("SELECT record FROM node ORDER BY position", {},
               [&](const Strings& row) { nodes.push_back(restored<Node>(row[0])); });
  run.cluster = Cluster(std::move(nodes));
  database.run("SELECT spec, conclusion FROM workflow ORDER BY position", {}, [&](const Strings& row) {
    run.workflows.push_back({.spec = restored<WorkflowSpec>(row[0])});
    if (!row[1].empty()) run.workflows.back().conclusion = restored<Conclusion>(row[1]);
  });
  database.run("SELECT workflow, record FROM job ORDER BY workflow, position", {}, [&](const Strings& row) {
    const auto index = static_cast<size_t>(parse_int(row[0]).value_or(-1));
    Job job = restored<Job>(row[1]);
    if (index >= run.workflows.size() || job.trial.cohort >= run.workflows[index].spec.cohorts.size() ||
        job.trial.nodes.empty()) {
      throw InvalidInput(fmt::format("the job '{}' belongs to no workflow", job.name));
    }
    run.workflows[index].jobs.push_back(std::move(job));
  });
  return run;
}

}  // namespace

// SQLite's default rollback journal stays: its write-ahead log does not work on network file systems.
SqliteJournal::SqliteJournal(std::string folder, Fd lock)
    : folder_(std::move(folder)),
      lock_(std::move(lock)),
      database_(journal_path(folder_), Database::Mode::kOpen) {
  check_version(database_);
  database_.run("PRAGMA journal_mode = TRUNCATE");
}

SqliteJournal SqliteJournal::create(const std::string& folder, const Run& run) {
  Fd lock = take_lock(folder);
  const std::string draft = journal_path(folder) + ".new";
  {
    Database database(draft, Database::Mode::kCreate);
    database.transact([&] { write_new(database, run); });
  }
  if (std::rename(draft.c_str(), journal_path(folder).c_str()) != 0)
    throw_system_error("cannot store " + journal_path(folder));
  SqliteJournal journal(folder, std::move(lock));
  // A simulated run can be had again from its seed: it need not survive a power cut, nor keep its logs.
  journal.keeps_logs_ = !run.header.simulated;
  if (run.header.simulated) journal.database_.run("PRAGMA synchronous = OFF");
  return journal;
}

SqliteJournal SqliteJournal::reopen(const std::string& folder) { return {folder, take_lock(folder)}; }

void SqliteJournal::record(const Run& run, const Changes& changes) {
  database_.transact([&] {
    for (const auto& [workflow, position] : changes.jobs) {
      const Job& job = run.workflows[workflow].jobs[position];
      database_.run("REPLACE INTO job VALUES (?, ?, ?)",
                    {static_cast<int64_t>(workflow), static_cast<int64_t>(position), stored(job)});
      if (job.result) open_logs_.erase(job.name);
      if (job.flight && job.attempts > 1 &&
          std::exchange(logged_attempts_[job.name], job.attempts) != job.attempts)
        append_log(job.name, fmt::format("--- attempt {} ---\n", job.attempts));
    }
    for (const size_t workflow : changes.concluded_workflows) {
      database_.run("UPDATE workflow SET conclusion = ? WHERE position = ?",
                    {stored(run.workflows[workflow].conclusion), static_cast<int64_t>(workflow)});
    }
    if (changes.status) database_.run("UPDATE run SET status = ?", {stored(run.status)});
  });
}

void SqliteJournal::append_log(const std::string& job, std::string_view text) {
  if (!keeps_logs_) return;
  Fd& log = open_logs_[job];
  if (!log) {
    mkdir(logs_folder(folder_).c_str(), 0700);
    log = Fd(open(log_path(folder_, job).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  }
  write_all(log.get(), text);
}

Run load_run(const std::string& folder) {
  try {
    Database database(journal_path(folder), Database::Mode::kOpen);
    Run run;
    database.transact([&] {
      check_version(database);
      run = read_all(database);
    });
    return run;
  } catch (const CouldNotTest& error) {
    throw InvalidInput(fmt::format("cannot read {}", error.what()));
  } catch (const InvalidInput& error) {
    throw InvalidInput(fmt::format("cannot read the journal {}: {}", journal_path(folder), error.what()));
  }
}

bool is_being_run(const std::string& folder) {
  const Fd lock(open((folder + "/lock").c_str(), O_RDONLY | O_CLOEXEC));
  struct flock whole {
    .l_type = F_RDLCK
  };
  return lock && fcntl(lock.get(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

}  // namespace muster
