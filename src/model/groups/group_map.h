#pragma once

#include <string>
#include <string_view>

#include "formats/doc/doc.h"
#include "model/groups/group_tree.h"
#include "model/groups/roster.h"

namespace muster {

/// All that one attempt of a gang needs to know about itself. The operator writes it once, and every pod's
/// check reads it as a file, as may the workload. docs/groups.md describes the format:
///
///   {"version": 1, "gang": "team/llama", "attempt": "5c1f", "worldSize": 16, "source": "...",
///    "members": [{"name": "llama-0-x7", "uid": "...", "node": "n1", "address": "10.0.0.4", "ranks": "0-7"}],
///    "kinds": [{"name": "tp", "collective": "all-reduce", "grid": [{"size": 8, "stride": 1}]},
///              {"name": "ep", "collective": "alltoall", "groups": [{"name": "a", "ranks": "0-15"}]}]}
struct GroupMap {
  std::string gang;
  /// Differs whenever the set of pod UIDs does. Members check together only if they read the same one.
  std::string attempt;
  Roster roster;
  GroupTree tree;

  // A map with any of the next three has no tree, and its roster holds whoever is known so far.

  /// The pods, by name or index, that the map still waits for. The check names them if it gives up.
  Strings awaited;
  /// Why the job's layout was refused. The check ends at once, as invalid input.
  std::string refused;
  /// Why there will be no map for another cause. The check ends at once, as could not test.
  std::string obstacle;
};

Doc map_to_doc(const GroupMap& map);
/// Throws InvalidInput, also for a tree that check_tree refuses.
GroupMap map_from_doc(const Doc& doc, const std::string& source);
/// JSON or YAML, plain or gzipped: a ConfigMap holds only 1 MiB. Throws InvalidInput.
GroupMap read_map(std::string_view bytes, const std::string& source);

}  // namespace muster
