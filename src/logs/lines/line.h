#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "logs/lines/timestamp.h"

namespace muster {

/// One line of a log, without colour codes. The views last only for the call that hands the line over.
struct Line {
  /// With the prefixes that launchers and log collectors put before it.
  std::string_view whole;
  /// As the program printed it.
  std::string_view text;
  /// Tells apart the processes whose lines are mixed in one log; 0 where no prefix does.
  uint64_t source = 0;
  /// The host or pod, where a prefix names one.
  std::string_view host;
  /// When a log collector received it.
  std::optional<LogTime> time;
  /// A container runtime broke a long line here, and the next piece continues it.
  bool continued = false;
  /// It is one of NCCL's INFO or TRACE lines, which most readers skip. The reader sets this.
  bool nccl_info = false;
  /// The log ends inside this line.
  bool unfinished = false;
};

/// Takes off, in any order: `srun -l`, mpirun's tags, RFC 3339 times with or without the CRI's stream and
/// flag, `kubectl logs --prefix`, torchrun's `[rank0]:`, Ray's `(name, pid=7)` and pdsh's `host: `.
Line strip_prefixes(std::string_view whole);

/// Where mpirun's next tag starts after the front of `text`. It tags each write, also inside a line.
size_t find_inner_tag(std::string_view text);

}  // namespace muster
