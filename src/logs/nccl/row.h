#pragma once

#include <string_view>

#include "logs/nccl/run.h"

namespace muster {

/// Puts together a row of nccl-tests' table, in any of its layouts. The program prints a row in three pieces
/// (size to root, out of place, in place), and other output can land between them.
class NcclRowReader {
 public:
  /// Whether `text` starts with a size, a count and a type.
  static bool starts_row(std::string_view text);

  /// Learns from the table's header how many sets of measures a row has, and how wide they are.
  void read_header(std::string_view text);
  /// `text` passed starts_row. A finished row goes to `run`.
  void start_row(std::string_view text, NcclRun& run);
  /// False if `text` is no further piece of an open row.
  bool continue_row(std::string_view text, NcclRun& run);
  /// Gives up on an open row, but keeps any wrong data that it showed.
  void abandon_row(NcclRun& run);

 private:
  bool read_sets(std::string_view text, bool may_have_root, NcclRun& run);

  NcclRow row_;
  double tolerance_ = 0;
  bool open_ = false;
  size_t sets_read_ = 0;
  size_t sets_per_row_ = 2;
  size_t set_width_ = 4;
};

}  // namespace muster
