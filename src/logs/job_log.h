#pragma once

#include "logs/complaints.h"
#include "logs/failed_ranks.h"
#include "logs/lines/line.h"
#include "logs/observation.h"

namespace muster {

/// Reads what any job's log may hold beside its results: NCCL's own lines, and signs of a crash.
class JobLog {
 public:
  /// True for NCCL's INFO and TRACE lines, which need not go to read_other.
  bool read_nccl_info(const Line& line);
  /// kEndsJob is a line that does so by itself, unlike a warning or a victim's complaint.
  enum class Other { kUnknown, kKnown, kEndsJob };
  Other read_other(const Line& line);
  void add_transport(std::string_view name);

  Complaints& complaints() { return complaints_; }
  /// nccl-tests printed one of its own failure lines.
  bool benchmark_failed() const { return benchmark_failed_; }

  /// Whether any line was read.
  bool has_output() const { return has_output_; }

  /// Sets the complaints and transports. With `launched`, launch errors were noise and are left out.
  void report(Observation& observation, bool launched) const;

 private:
  Complaints complaints_;
  FailedRanks ranks_;
  Strings transports_;
  bool benchmark_failed_ = false;
  bool has_output_ = false;
};

}  // namespace muster
