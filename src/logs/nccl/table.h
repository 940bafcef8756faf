#pragma once

#include <functional>
#include <map>

#include "logs/lines/line.h"
#include "logs/nccl/row.h"
#include "logs/nccl/run.h"

namespace muster {

/// Finds the runs of nccl-tests in a log. They may follow each other, or be mixed under different prefixes.
class NcclTable {
 public:
  /// With more unfinished runs than this at once, the oldest is taken as cut off.
  static constexpr size_t kMaxOpenRuns = 32768;

  using Sink = std::function<void(NcclRun&&)>;
  explicit NcclTable(Sink sink, bool keep_rows = false) : sink_(std::move(sink)), keep_rows_(keep_rows) {}

  /// True if the line began with a part of nccl-tests' output.
  bool read(const Line& line);
  size_t rows_begun() const { return rows_begun_; }
  /// Hands over the runs that have no footer.
  void finish();

 private:
  /// In the order in which a run prints them.
  enum class Part { kNothing, kVersion, kProgram, kSettings, kRanks, kHeader, kRows, kBounds, kAverage };
  struct OpenRun {
    NcclRun run;
    NcclRowReader rows;
    Part part = Part::kNothing;
    unsigned parts_seen = 0;
  };
  using OpenRuns = std::map<uint64_t, OpenRun>;

  bool read_comment(const Line& line, std::string_view text);
  bool read_footer(const Line& line, std::string_view text);
  OpenRun& run_for(const Line& line, Part part);
  void close(OpenRuns::iterator open);

  Sink sink_;
  bool keep_rows_;
  /// By the order in which they began, and that number by source.
  OpenRuns open_;
  std::map<uint64_t, uint64_t> by_source_;
  uint64_t runs_begun_ = 0;
  size_t rows_begun_ = 0;
};

}  // namespace muster
