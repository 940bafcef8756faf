#include "base/sqlite/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cerrno>

namespace muster {

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close(connection); }
void Database::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(std::string path, Mode mode) : path_(std::move(path)) {
  sqlite3* opened = nullptr;
  // Read-write also for readers, as only then can SQLite roll back a transaction that a crash cut short.
  const int code =
      sqlite3_open_v2(path_.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | (mode == Mode::kCreate ? SQLITE_OPEN_CREATE : 0), nullptr);
  connection_.reset(opened);
  if (code != SQLITE_OK) fail();
  sqlite3_busy_timeout(opened, 20'000);
}

void Database::run(const std::string& sql, std::initializer_list<Value> values,
                   const std::function<void(const Strings&)>& on_row) {
  auto& cached = statements_[sql];
  if (!cached) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) fail();
    cached.reset(prepared);
  }
  sqlite3_stmt* statement = cached.get();
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> reset_on_exit(statement, sqlite3_reset);
  int position = 0;
  for (const Value& value : values) {
    const auto* text = std::get_if<std::string_view>(&value);
    const int code = text != nullptr ? sqlite3_bind_text64(statement, ++position, text->data(), text->size(),
                                                           nullptr, SQLITE_UTF8)
                                     : sqlite3_bind_int64(statement, ++position, std::get<int64_t>(value));
    if (code != SQLITE_OK) fail();
  }
  int code = 0;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    Strings row;
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      row.emplace_back(text != nullptr ? text : "");
    }
    if (on_row) on_row(row);
  }
  if (code != SQLITE_DONE) fail();
}

void Database::transact(const std::function<void()>& work) {
  run("BEGIN");
  try {
    work();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::fail() const {
  const std::string message = fmt::format("the journal {}: {}", path_, sqlite3_errmsg(connection_.get()));
  // To SQLite a quota, or no room for a new file, is just another error of the system's.
  const int code = sqlite3_errcode(connection_.get());
  const int cause =
      code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(connection_.get()) : 0;
  if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) throw DiskFull(message);
  throw CouldNotTest(message);
}

int64_t Database::number(const std::string& query) {
  int64_t value = 0;
  run(query, {}, [&](const Strings& row) { value = parse_int(row[0]).value_or(0); });
  return value;
}

}  // namespace muster
