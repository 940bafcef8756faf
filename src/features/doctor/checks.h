#pragma once

#include <array>
#include <string>
#include <vector>

#include "features/doctor/examination.h"

namespace muster::doctor {

/// From best to worst. kNotNeeded is for what the node has no use for, such as IMEX without multi-node
/// NVLink.
enum class CheckStatus { kNotNeeded, kOk, kWarning, kProblem };
constexpr auto names_of(CheckStatus /*unused*/) {
  return std::to_array<std::string_view>({"not-needed", "ok", "warning", "problem"});
}

/// What one check found on some nodes, or with no nodes for the whole cluster.
struct Remark {
  std::string check;
  CheckStatus status = CheckStatus::kOk;
  std::string message;
  /// For a warning or a problem.
  std::string mend;
  Strings nodes;

  static void fields(auto& self, auto&& field) {
    field("check", self.check);
    field("status", self.status);
    field("message", self.message);
    field("mend", self.mend);
    field("nodes", self.nodes);
  }
};

/// The fact of how many GPUs Slurm gives a job there, which the caller adds.
inline constexpr const char* kPromisedGpus = "slurmGpus";

/// Judges each node, and compares it with the others. Nodes with the same result share a remark. The advice
/// suits `backend`, which is its name.
std::vector<Remark> check_nodes(const std::map<std::string, Facts>& nodes, const std::string& backend);

/// `plugins` are what `srun --mpi=list` offers.
Remark check_slurm_mpi(const Strings& plugins);

}  // namespace muster::doctor
