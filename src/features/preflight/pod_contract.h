#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "model/findings/conclusion.h"

// What the webhook and the operator may rely on in a pod.
//
// `muster-preflight` is a static program that lies beside muster-probe and muster-probe-cpu/.
//   muster-preflight install DIR   copies all three into DIR; run from muster's image, into an emptyDir
//   DIR/muster-preflight           the check; run in the job's image, with its variables, mounts and claims
//
// The check waits until the map file (groups/group_map.h) holds its pod's UID, and reads it again while it
// waits for peers, so a replaced pod's fresh map is taken up. The first member that is not absent listens,
// and the others connect to it. Every pod ends with the same PreflightSummary as its termination message.
//
//   result           enforce                          observe
//   passed           0                                0
//   failed           1                                0
//   refused          2                                0
//   could not test   0, or 3 with onCouldNotTest      0

namespace muster::preflight {

inline constexpr const char* kPreflightProgram = "muster-preflight";

/// The check takes all its settings from these. Each but the map's path may be left out.
namespace variables {
/// The map file. While it is missing or empty, PATH.gz is tried.
inline constexpr const char* kMap = "MUSTER_GROUP_MAP";
/// From the downward API. The pod finds itself in the map by UID, or by name if it is given no UID.
inline constexpr const char* kPodUid = "MUSTER_POD_UID";
inline constexpr const char* kPodName = "MUSTER_POD_NAME";
/// A file with any text that only the gang knows; read together with the map. Without it, the members'
/// key is made from their UIDs.
inline constexpr const char* kSecretFile = "MUSTER_PREFLIGHT_SECRET_FILE";
/// enforce (the default) or observe.
inline constexpr const char* kMode = "MUSTER_PREFLIGHT_MODE";
/// allow (the default) or block.
inline constexpr const char* kOnCouldNotTest = "MUSTER_PREFLIGHT_ON_COULD_NOT_TEST";
/// For the tests themselves; 60s.
inline constexpr const char* kBudget = "MUSTER_PREFLIGHT_BUDGET";
/// For the map to be complete, and then again for the peers to arrive; 10m.
inline constexpr const char* kPeerTimeout = "MUSTER_PREFLIGHT_PEER_TIMEOUT";
/// For any map file at all, even one that only awaits pods: without one the operator is away; 2m.
inline constexpr const char* kMapTimeout = "MUSTER_PREFLIGHT_MAP_TIMEOUT";
/// true adds a test of the whole gang.
inline constexpr const char* kWholeGang = "MUSTER_PREFLIGHT_WHOLE_GANG";
/// gpu, cpu, or auto (the default): the GPUs if there is an NVIDIA driver.
inline constexpr const char* kDevice = "MUSTER_PREFLIGHT_DEVICE";
/// A bound on every message size, such as 4M.
inline constexpr const char* kMaxBytes = "MUSTER_PREFLIGHT_MAX_BYTES";
/// Where the first member listens; 29411.
inline constexpr const char* kPort = "MUSTER_PREFLIGHT_PORT";
/// /dev/termination-log.
inline constexpr const char* kTerminationLog = "MUSTER_PREFLIGHT_TERMINATION_LOG";
/// These two only under NVSentinel, where there is no map: a layout (groups/layout.h), and each pod's ranks.
inline constexpr const char* kLayout = "MUSTER_PREFLIGHT_LAYOUT";
inline constexpr const char* kRanksPerNode = "MUSTER_PREFLIGHT_RANKS_PER_NODE";
}  // namespace variables

enum class PreflightMode { kEnforce, kObserve };
constexpr auto names_of(PreflightMode /*unused*/) {
  return std::to_array<std::string_view>({"enforce", "observe"});
}

enum class OnCouldNotTest { kAllow, kBlock };
constexpr auto names_of(OnCouldNotTest /*unused*/) {
  return std::to_array<std::string_view>({"allow", "block"});
}

/// The gang's one verdict, short enough for a termination message.
struct PreflightSummary {
  /// A refused layout is kCouldNotTest, with `refused` set.
  Outcome result = Outcome::kCouldNotTest;
  bool refused = false;
  /// Whether the check kept the job from starting.
  bool blocked = false;
  /// The map's; empty if none was read.
  std::string gang;
  std::string attempt;
  /// One sentence for people.
  std::string message;
  /// A node's finding has the node's name, and its `jobs` are the groups that show it, such as dp/3. One of
  /// kind `group` blames no node.
  std::vector<Finding> findings;
  /// By node; by pod for one that has no node yet.
  std::vector<Untested> untested;
  Strings warnings;
  /// How many findings, untested nodes and warnings did not fit.
  int omitted = 0;
  int groups_tested = 0;
  int rounds = 0;
  Duration took{};

  static void fields(auto& self, auto&& field) {
    field("result", self.result);
    field("refused", self.refused);
    field("blocked", self.blocked);
    field("gang", self.gang);
    field("attempt", self.attempt);
    field("message", self.message);
    field("findings", self.findings);
    field("untested", self.untested);
    field("warnings", self.warnings);
    field("omitted", self.omitted);
    field("groupsTested", self.groups_tested);
    field("rounds", self.rounds);
    field("tookMs", self.took);
  }
};

/// The kubelet keeps 12 KiB for all of a pod's containers, in equal shares.
constexpr size_t kMaxSummaryBytes = 2000;

/// One line of JSON of at most kMaxSummaryBytes, shortened as far as need be.
std::string write_summary(PreflightSummary summary);
/// Empty if `text` is no summary, as when the container was killed. A tenant can write anything there.
std::optional<PreflightSummary> read_summary(std::string_view text);

}  // namespace muster::preflight
