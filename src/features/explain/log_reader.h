#pragma once

#include <set>
#include <unordered_map>

#include "features/explain/launcher_lines.h"
#include "features/explain/ras.h"
#include "logs/crash_rules.h"
#include "logs/inspect/inspection.h"
#include "logs/lines/json_collector.h"
#include "logs/lines/line_splitter.h"

namespace muster::explain {

/// Reads one log, in bounded memory, for what each process said of itself and of its peers.
class LogReader {
 public:
  static constexpr size_t kMaxEvents = 200'000;

  /// All that it holds is from `writer`, as far as that is known. Lines up to `skipped` are not read.
  LogReader(std::string name, Origin writer, int64_t skipped = 0);

  void feed(std::string_view text);
  /// Called once. Nothing if the text is no evidence of a job.
  std::optional<LogEvidence> finish();
  int64_t restart_line() const { return launchers_.restart_line(); }

 private:
  /// The lines that have the same prefixes.
  struct Stream {
    Origin origin;
    LauncherLines::Summary summary;
    /// While a traceback is open, how far its first line is indented.
    std::optional<size_t> traceback;
    /// Python says that it ignores the next exception.
    bool ignored = false;
    std::string call_site;
  };

  void read(const Line& line);
  Stream& stream_of(const Line& line);
  void read_nccl_info(std::string_view text, const Stream& stream);
  bool read_watchdog(const Line& line, const Stream& stream);
  /// True if the line is the exception that ends a traceback.
  static bool follow_traceback(const Line& line, Stream& stream);
  void read_error(const Line& line, Stream& stream, bool is_exception);
  Origin origin_of(const Line& line, const Stream& stream);
  void add(Event event, const Line& line);
  void add_node_faults();

  std::string name_;
  Origin writer_;
  int64_t skipped_;
  int64_t line_ = 0;
  bool recognised_ = false;
  LogEvidence evidence_;
  std::unordered_map<uint64_t, Stream> streams_;
  std::set<std::tuple<Sign, Origin, std::string>> seen_;
  LauncherLines launchers_{evidence_};
  RasTextReader ras_{evidence_.ras};
  JsonCollector json_;
  Inspector inspector_;
  LineSplitter lines_{[this](Line& line) { read(line); }};
};

}  // namespace muster::explain
