#include "features/nvlink/control/store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::nvlink {
namespace {

constexpr int64_t kChangesKept = 1'000'000;

Fd claim_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw CouldNotTest("cannot make {}: {}", folder, error.message());
  Fd lock(open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw_system_error("cannot lock " + folder);
  throw CouldNotTest("another server keeps its state in {}; give this one its own --state", folder);
}

}  // namespace

Store::Store(const std::string& folder)
    : path_(folder + "/fabric.db"), lock_(claim_folder(folder)), database_(path_, Database::Mode::kCreate) {
  const int64_t version = database_.number("PRAGMA user_version");
  if (version > kStoreVersion) {
    throw InvalidInput("{} has format {}, and this muster reads up to {}; use a newer muster", path_, version,
                       kStoreVersion);
  }
  if (version == 0 && database_.number("SELECT count(*) FROM sqlite_master") > 0)
    throw InvalidInput(path_ + " is not a partition controller's state");
  database_.run("PRAGMA journal_mode = WAL");
  database_.run("PRAGMA synchronous = FULL");
  database_.transact([&] {
    database_.run("CREATE TABLE IF NOT EXISTS domain (uuid TEXT PRIMARY KEY, record TEXT NOT NULL)");
    database_.run("CREATE TABLE IF NOT EXISTS change (revision INTEGER PRIMARY KEY, record TEXT NOT NULL)");
    database_.run(
        "CREATE TABLE IF NOT EXISTS verdict (host TEXT PRIMARY KEY, result TEXT NOT NULL, time_ms INTEGER "
        "NOT NULL)");
    database_.run("CREATE TABLE IF NOT EXISTS reading (host TEXT PRIMARY KEY, record TEXT NOT NULL)");
    if (version == 0) database_.run(fmt::format("PRAGMA user_version = {}", kStoreVersion));
  });
}

std::vector<StoredDomain> Store::domains() {
  std::vector<StoredDomain> domains;
  database_.run("SELECT record FROM domain ORDER BY rowid", {}, [&](const Strings& row) {
    domains.push_back(from_doc<StoredDomain>(parse_json(row[0], path_)));
  });
  return domains;
}

Verdicts Store::verdicts() {
  Verdicts verdicts;
  database_.run("SELECT host, result, time_ms FROM verdict", {}, [&](const Strings& row) {
    verdicts[row[0]] = {row[1], from_epoch(Duration(parse_int(row[2]).value_or(0)))};
  });
  return verdicts;
}

std::map<std::string, HostReading> Store::readings() {
  std::map<std::string, HostReading> readings;
  database_.run("SELECT host, record FROM reading", {}, [&](const Strings& row) {
    readings[row[0]] = restore_reading(row[0], from_doc<StoredReading>(parse_json(row[1], path_)));
  });
  return readings;
}

uint64_t Store::revision() { return database_.number("SELECT max(revision) FROM change"); }

std::vector<Change> Store::changes(std::optional<uint64_t> after, const std::string& domain) {
  std::vector<Change> changes;
  database_.run(
      fmt::format("SELECT record FROM change WHERE revision > ?1 AND (?2 = '' OR ?2 IN "
                  "(SELECT value FROM json_each(record, '$.domains'))) ORDER BY revision {} LIMIT {}",
                  after ? "ASC" : "DESC", kMostChangesAtOnce),
      {static_cast<int64_t>(std::min<uint64_t>(after.value_or(0), INT64_MAX)), domain},
      [&](const Strings& row) { changes.push_back(from_doc<Change>(parse_json(row[0], path_))); });
  std::ranges::sort(changes, {}, &Change::revision);
  return changes;
}

void Store::write(const Change& change, const std::vector<const NvlinkDomain*>& domains,
                  const Strings& dropped) {
  const auto revision = static_cast<int64_t>(change.revision);
  database_.transact([&] {
    for (const std::string& uuid : dropped) database_.run("DELETE FROM domain WHERE uuid = ?", {uuid});
    for (const NvlinkDomain* domain : domains) {
      database_.run("INSERT OR REPLACE INTO domain VALUES (?, ?)",
                    {domain->uuid, to_json(to_doc(stored_form(*domain)))});
    }
    database_.run("INSERT INTO change VALUES (?, ?)", {revision, to_json(to_doc(change))});
    database_.run("DELETE FROM change WHERE revision <= ?", {revision - kChangesKept});
  });
}

void Store::write(const Verdicts& verdicts) {
  database_.transact([&] {
    for (const auto& [host, verdict] : verdicts) {
      database_.run("INSERT OR REPLACE INTO verdict VALUES (?, ?, ?)",
                    {host, verdict.result, since_epoch(verdict.time).count()});
    }
  });
}

void Store::write(const std::map<std::string, HostReading>& readings) {
  std::map<std::string, std::string> news;
  for (const auto& [host, reading] : readings) {
    std::string record = to_json(to_doc(stored_form(reading)));
    if (!reading.gpus.empty() && record != written_readings_[host]) news[host] = std::move(record);
  }
  if (news.empty()) return;
  database_.transact([&] {
    for (const auto& [host, record] : news)
      database_.run("INSERT OR REPLACE INTO reading VALUES (?, ?)", {host, record});
  });
  for (auto& [host, record] : news) written_readings_[host] = std::move(record);
}

void Store::forget_readings() {
  database_.run("DELETE FROM reading");
  written_readings_.clear();
}

}  // namespace muster::nvlink
