#include "run/journal/records.h"

#include <fmt/core.h>
#include <zlib.h>

#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "run/engine/consistency.h"
#include "run/plan/spec_migration.h"

namespace muster {
namespace {

/// It has one row, or none in a journal that was migrated from format 1.
constexpr const char* kNetworkTable = "CREATE TABLE network (record TEXT NOT NULL)";

[[noreturn]] void refuse_as_damaged(std::string_view sign) { throw InvalidInput("it is damaged: {}", sign); }

/// Writes records, and notes their checksums.
class RecordWriter {
 public:
  RecordWriter(Database& database, const Run& run) : database_(database), run_(run) {}

  void add_run() {
    database_.run("INSERT INTO run VALUES (?, ?)",
                  {json("header", run_.header), json("status", run_.status)});
    int64_t position = 0;
    for (const Node& node : run_.cluster.nodes()) {
      ++position;
      database_.run("INSERT INTO node VALUES (?, ?)",
                    {position, json(fmt::format("node {}", position), node)});
    }
    database_.run("INSERT INTO network VALUES (?)", {json("network", run_.cluster.network)});
  }

  void add_workflow(size_t index) {
    database_.run(
        "INSERT INTO workflow VALUES (?, ?, NULL)",
        {static_cast<int64_t>(index), json(fmt::format("spec {}", index), run_.workflows[index].spec)});
  }

  void set_job(JobIndex index) {
    const Job& job = run_.workflows[index.workflow].jobs[index.job];
    database_.run("REPLACE INTO job VALUES (?, ?, ?)",
                  {static_cast<int64_t>(index.workflow), static_cast<int64_t>(index.job),
                   json(fmt::format("job {} {}", index.workflow, index.job), job)});
  }

  void set_conclusion(size_t index) {
    database_.run("UPDATE workflow SET conclusion = ? WHERE position = ?",
                  {json(fmt::format("conclusion {}", index), run_.workflows[index].conclusion),
                   static_cast<int64_t>(index)});
  }

  void set_status() { database_.run("UPDATE run SET status = ?", {json("status", run_.status)}); }

  const Checksums& written() const { return written_; }

 private:
  template <class Record>
  std::string json(const std::string& place, const Record& record) {
    std::string text = to_json(to_doc(record));
    written_.note(place, text);
    return text;
  }

  Database& database_;
  const Run& run_;
  Checksums written_;
};

/// A damaged key would read as an absent field, which has a default: no findings, for one.
void check_keys(const Doc& stored, const Doc& understood) {
  for (const auto& [key, value] : stored.members()) {
    if (!value.is_null() && !understood.has(key))
      refuse_as_damaged(fmt::format("a record has the unknown key '{}'", printable(key)));
    check_keys(value, understood[key]);
  }
  for (size_t i = 0; i < std::min(stored.items().size(), understood.items().size()); ++i)
    check_keys(stored.items()[i], understood.items()[i]);
}

/// Reads records, and notes their checksums.
class RecordReader {
 public:
  RecordReader(Database& database, bool has_checksum) : database_(database), has_checksum_(has_checksum) {}

  StoredRun read() && {
    Run run;
    if (database_.number("SELECT count(*) FROM run") != 1) refuse_as_damaged("it has no header, or several");
    database_.run("SELECT header, status FROM run", {}, [&](const Strings& row) {
      run.header = record<RunHeader>("header", row[0]);
      run.status = record<RunStatus>("status", row[1]);
    });
    std::vector<Node> nodes;
    database_.run("SELECT position, record FROM node ORDER BY position", {}, [&](const Strings& row) {
      expect_position(row[0], nodes.size() + 1, "node");
      nodes.push_back(record<Node>("node " + row[0], row[1]));
    });
    run.cluster = Cluster(std::move(nodes));
    if (has_checksum_) {
      database_.run("SELECT record FROM network", {}, [&](const Strings& row) {
        run.cluster.network = record<topology::Network>("network", row[0]);
      });
    }
    read_workflows(run.workflows);
    if (has_checksum_ && database_.number("SELECT total FROM checksum") != found_.total())
      refuse_as_damaged("its records do not match their checksum");
    check_whole(run);
    if (!has_checksum_) check_format_1_verdicts(run);
    return {std::move(run), std::move(found_)};
  }

 private:
  void read_workflows(std::vector<Workflow>& workflows) {
    database_.run(
        "SELECT position, spec, conclusion FROM workflow ORDER BY position", {}, [&](const Strings& row) {
          expect_position(row[0], workflows.size(), "workflow");
          workflows.push_back({.spec = record<WorkflowSpec>("spec " + row[0], row[1])});
          if (!row[2].empty())
            workflows.back().conclusion = record<std::optional<Conclusion>>("conclusion " + row[0], row[2]);
        });
    database_.run(
        "SELECT workflow, position, record FROM job ORDER BY workflow, position", {},
        [&](const Strings& row) {
          const auto index = static_cast<size_t>(parse_int(row[0]).value_or(-1));
          if (index >= workflows.size()) refuse_as_damaged("a job belongs to no workflow");
          expect_position(row[1], workflows[index].jobs.size(), "job");
          workflows[index].jobs.push_back(record<Job>(fmt::format("job {} {}", row[0], row[1]), row[2]));
        });
  }

  static void expect_position(const std::string& position, size_t expected, std::string_view part) {
    if (position != std::to_string(expected)) refuse_as_damaged(fmt::format("a {} is missing", part));
  }

  template <class Record>
  Record record(const std::string& place, const std::string& json) {
    found_.note(place, json);
    Doc stored;
    Record value;
    try {
      stored = parse_json(json, "the record");
      if constexpr (std::is_same_v<Record, WorkflowSpec>) stored = migrate_spec(std::move(stored));
      value = from_doc<Record>(stored);
    } catch (const InvalidInput& error) {
      refuse_as_damaged(fmt::format("its {}: {}", place, error.what()));
    }
    if (!has_checksum_) check_keys(stored, to_doc(value));
    return value;
  }

  Database& database_;
  bool has_checksum_;
  Checksums found_;
};

void add_checksum(Database& database, const Checksums& checksums) {
  database.run("CREATE TABLE checksum (total INTEGER NOT NULL)");
  database.run("INSERT INTO checksum VALUES (?)", {checksums.total()});
  database.run(fmt::format("PRAGMA user_version = {}", kJournalVersion));
}

}  // namespace

void Checksums::note(const std::string& place, std::string_view record) {
  uLong checksum = 0;
  for (const std::string_view bytes : {std::string_view(place), record})
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  set(place, static_cast<uint32_t>(checksum));
}

void Checksums::set(const std::string& place, uint32_t checksum) {
  total_ += int64_t{checksum} - std::exchange(by_place_[place], checksum);
}

int64_t Checksums::total_with(const Checksums& newer) const {
  int64_t total = total_ + newer.total_;
  for (const auto& [place, checksum] : newer.by_place_) {
    if (const auto old = by_place_.find(place); old != by_place_.end()) total -= old->second;
  }
  return total;
}

void Checksums::take(const Checksums& newer) {
  for (const auto& [place, checksum] : newer.by_place_) set(place, checksum);
}

Checksums write_run(Database& database, const Run& run) {
  RecordWriter writer(database, run);
  database.transact([&] {
    database.run("CREATE TABLE run (header TEXT NOT NULL, status TEXT NOT NULL)");
    database.run("CREATE TABLE node (position INTEGER PRIMARY KEY, record TEXT NOT NULL)");
    database.run("CREATE TABLE workflow (position INTEGER PRIMARY KEY, spec TEXT NOT NULL, conclusion TEXT)");
    database.run(
        "CREATE TABLE job (workflow INTEGER, position INTEGER, record TEXT NOT NULL, PRIMARY KEY (workflow, "
        "position))");
    database.run(kNetworkTable);
    writer.add_run();
    for (size_t i = 0; i < run.workflows.size(); ++i) {
      writer.add_workflow(i);
      if (run.workflows[i].conclusion) writer.set_conclusion(i);
      for (size_t j = 0; j < run.workflows[i].jobs.size(); ++j) writer.set_job({i, j});
    }
    add_checksum(database, writer.written());
  });
  return writer.written();
}

void write_changes(Database& database, const Run& run, const Changes& changes, Checksums& checksums) {
  RecordWriter writer(database, run);
  database.transact([&] {
    for (const JobIndex index : changes.jobs) writer.set_job(index);
    for (const size_t index : changes.concluded_workflows) writer.set_conclusion(index);
    if (changes.status) writer.set_status();
    database.run("UPDATE checksum SET total = ?", {checksums.total_with(writer.written())});
  });
  checksums.take(writer.written());
}

StoredRun read_run(Database& database) {
  StoredRun stored;
  database.transact([&] {
    const int64_t version = database.number("PRAGMA user_version");
    if (version <= 0) throw InvalidInput("it is not one of muster's");
    if (version > kJournalVersion) {
      throw InvalidInput("it has format {}, and this muster reads up to {}; use a newer muster", version,
                         kJournalVersion);
    }
    database.run("PRAGMA integrity_check(1)", {}, [](const Strings& row) {
      if (row[0] != "ok") refuse_as_damaged(split(row[0], '\n').back());
    });
    stored = RecordReader(database, version > 1).read();
  });
  return stored;
}

void migrate_journal(Database& database, const Checksums& checksums) {
  if (database.number("PRAGMA user_version") > 1) return;
  database.transact([&] {
    database.run(kNetworkTable);
    add_checksum(database, checksums);
  });
}

}  // namespace muster
