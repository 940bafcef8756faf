#include "node/probe/place.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/probe_tests.h"
#include "base/process.h"

namespace muster::probe {
namespace {

struct RankVariables {
  const char* rank;
  const char* count;
};

// The innermost launcher first. SLURM_NTASKS would mislead: a batch script has it too, and runs once.
constexpr auto kRankVariables = std::to_array<RankVariables>({
    {"MUSTER_NODE_RANK", "MUSTER_NODE_COUNT"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
});

int number_variable(const char* name, int least, int most) {
  const std::string text = variable(name);
  const auto number = parse_int(text);
  if (!number || *number < least || *number > most)
    throw InvalidInput("{} is '{}', not a whole number from {} to {}", name, text, least, most);
  return static_cast<int>(*number);
}

Drills read_drills(const Place& place) {
  const Strings kinds = {"corrupt", "crash", "hang", "slow"};
  Strings planted;
  for (const std::string& drill : comma_list(variable("MUSTER_PROBE_DRILL"))) {
    const size_t colon = drill.find(':');
    const std::string kind = drill.substr(0, colon);
    if (!contains(kinds, kind))
      throw InvalidInput("MUSTER_PROBE_DRILL: unknown drill '{}'; {}", kind, suggest(kind, kinds));
    const std::string node = colon == std::string::npos ? place.name : drill.substr(colon + 1);
    if (node == place.name || node == std::to_string(place.node)) planted.push_back(kind);
  }
  return {.corrupt = contains(planted, "corrupt"),
          .crash = contains(planted, "crash"),
          .hang = contains(planted, "hang"),
          .slow = contains(planted, "slow")};
}

}  // namespace

Strings comma_list(std::string_view text) {
  Strings items;
  for (const std::string_view item : split(text, ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

Place find_place() {
  Place place;
  if (!variable("MUSTER_NODE_RANK").empty() && variable("MUSTER_NODE_COUNT").empty())
    throw InvalidInput("MUSTER_NODE_RANK is set, but MUSTER_NODE_COUNT is not");
  for (const RankVariables& names : kRankVariables) {
    // The command backend may give the count alone, and leave the ranks to its launcher.
    if (variable(names.count).empty() || variable(names.rank).empty()) continue;
    place.nodes = number_variable(names.count, 1, 1 << 20);
    place.node = number_variable(names.rank, 0, place.nodes - 1);
    break;
  }
  place.name = variable("MUSTER_NODE");
  if (place.name.empty()) place.name = host_name();
  if (!variable("MUSTER_LINK_FD").empty()) {
    place.link_fd = number_variable("MUSTER_LINK_FD", 0, 1 << 20);
    if (fcntl(place.link_fd, F_SETFD, FD_CLOEXEC) != 0)
      throw InvalidInput("MUSTER_LINK_FD is {}, which is not open", place.link_fd);
  }
  place.drills = read_drills(place);
  // A drill may name a rank, which the next group gives to another node.
  place.keep =
      place.link_fd >= 0 && !variable(kKeepVariable).empty() && variable("MUSTER_PROBE_DRILL").empty();
  return place;
}

}  // namespace muster::probe
