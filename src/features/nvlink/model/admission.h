#pragma once

#include <string>
#include <vector>

#include "features/nvlink/model/hosts.h"

// Whether a job that asks for one NVLink clique gets one.

namespace muster::nvlink {

/// Hosts that a job can use together over NVLink. A host whose NVLink reaches no other is one by itself.
struct HostClique {
  /// <domain UUID>.<clique>, or that host's name.
  std::string name;
  Strings hosts;
  int gpus = 0;
};

struct CliqueMap {
  /// The one with the most GPUs first.
  std::vector<HostClique> cliques;
  /// The hosts that are in none, each with words that follow its name, such as "is in no partition".
  std::vector<std::pair<std::string, std::string>> outside;
  /// Those of them that have never been read, and so may be in any.
  std::vector<LoneHost> unread;
};

/// A host with a GPU that is cut off or waits for a reset is in no clique; with `healthy_only`, nor is one
/// with a degraded GPU.
CliqueMap map_cliques(const std::vector<Host>& hosts, bool healthy_only);
/// With only the hosts among `allowed`.
CliqueMap restrict_to(const CliqueMap& map, const Strings& allowed);

struct Demand {
  int nodes = 1;
  int gpus = 0;
};

struct Admission {
  bool admitted = false;
  /// Why not, or in which clique.
  std::string message;
  /// If admitted: the cliques that would do.
  std::vector<HostClique> cliques;
};

/// Before nodes are chosen: whether any clique is large enough. Throws CouldNotTest in place of a refusal
/// while a controller that has just started has hosts yet to try.
Admission admit_demand(const CliqueMap& map, Demand demand);
/// Afterwards: whether they are all in one. Throws CouldNotTest if that depends on a host that was never
/// read.
Admission admit_nodes(const CliqueMap& map, const Strings& nodes);

/// What deploy/slurm/job_submit.lua reads. Throws CouldNotTest while the controller has hosts yet to try.
std::string clique_table(const CliqueMap& map);

}  // namespace muster::nvlink
