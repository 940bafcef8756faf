#pragma once

#include <map>
#include <string>

#include "base/fd.h"
#include "run/engine/redactor.h"

namespace muster {

/// A log that would grow past this keeps a quarter of it at each end, and says what it leaves out.
constexpr size_t kLogLimit = size_t{16} << 20;

/// The logs of a run's jobs, in its folder: redacted, and bounded. No verdict depends on them, so nothing
/// here throws, and on a full disk a log makes do with the room that it has.
class JobLogs {
 public:
  JobLogs(std::string run_folder, Redactor redactor, size_t limit = kLogLimit);
  JobLogs(const JobLogs&) = delete;
  JobLogs& operator=(const JobLogs&) = delete;
  ~JobLogs();

  /// A line is held back until it ends, since a secret may come in pieces.
  void append(const std::string& job, std::string_view text);
  /// Writes what was held back.
  void close(const std::string& job);

  /// Leaves the rest of the disk to the journal: from now on a log stays small, or as large as it is.
  void stop_growing();
  /// Gives back room, by cutting every log of the run down to its first and last lines.
  void shrink();

 private:
  struct Log {
    Fd file;
    std::string held;
    /// Bytes for which there was no room, and which the file does not yet say are missing.
    size_t lost = 0;
  };

  void write(Log& log, std::string text) const;

  std::string run_folder_;
  Redactor redactor_;
  size_t limit_;
  std::map<std::string, Log> open_;
};

}  // namespace muster
