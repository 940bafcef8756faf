#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"

// How the NCCL double's ranks meet, within and across processes: each sends its part of a step to a hub
// in the process that made the id, which works out what each receives.

namespace muster::doubles {

/// The answer to kJoin has in `ranks` how many are in the same process.
enum class Step { kJoin, kAllReduce, kAllGather, kReduceScatter, kSendAndReceive };

struct Part {
  struct Header {
    Step step;
    int rank;
    int ranks;
    /// In a request, what this rank can do; in an answer, the least of all.
    double gbps;
    int process;
  } header{};
  /// For kSendAndReceive there is one for each peer; for the others, one.
  std::vector<std::vector<float>> data;
};

/// Returns the name of a Unix socket in the abstract namespace, which leaves no file behind.
std::string start_hub();
Fd call_hub(const std::string& name);

bool send_part(const Fd& socket, const Part& part);
/// Nothing once any rank has gone.
std::optional<Part> receive_part(const Fd& socket);

}  // namespace muster::doubles
