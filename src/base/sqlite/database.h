#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <variant>

#include "base/error.h"
#include "base/text.h"

struct sqlite3;
struct sqlite3_stmt;

namespace muster {

/// The disk, or the user's quota on it.
class DiskFull : public CouldNotTest {
 public:
  using CouldNotTest::CouldNotTest;
};

/// One SQLite connection. Every method throws CouldNotTest naming the file and SQLite's cause.
class Database {
 public:
  using Value = std::variant<int64_t, std::string_view>;

  enum class Mode { kOpen, kCreate };
  Database(std::string path, Mode mode);

  /// Runs one statement, and hands each row's columns to `on_row` as text.
  void run(const std::string& sql, std::initializer_list<Value> values = {},
           const std::function<void(const Strings&)>& on_row = {});
  /// The answer to a query for one number.
  int64_t number(const std::string& query);
  /// Commits what `work` does, or rolls it back if it throws.
  void transact(const std::function<void()>& work);

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<sqlite3, Closer> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace muster
