#pragma once

#include <optional>
#include <string>

#include "features/preflight/pod_contract.h"
#include "formats/doc/doc.h"
#include "model/groups/membership.h"

// What the webhook leaves on a pod, and what the operator reads back from it.

namespace muster::preflight {

/// Names the pod's gang, once and for all. The gang's ConfigMap and GroupMaps bear it too.
inline constexpr const char* kMapLabel = "muster.dev/group-map";
/// Why a pod that should have been checked is not.
inline constexpr const char* kSkippedAnnotation = "muster.dev/preflight-skipped";
/// The probe's image as the webhook gave it, whatever mirror another has pointed it at.
inline constexpr const char* kImageAnnotation = "muster.dev/probe-image";
/// Changed with each map, since a kubelet refreshes a pod's volumes at once only when the pod changes.
inline constexpr const char* kRevisionAnnotation = "muster.dev/map-revision";

inline constexpr const char* kInstallContainer = "muster-install";
inline constexpr const char* kCheckContainer = "muster-preflight";
inline constexpr const char* kMapFile = "map.json";

/// The prefix keeps a label, which any tenant can write, from naming somebody else's ConfigMap.
inline std::string config_map_of(const std::string& gang) { return "muster-map-" + gang; }

/// The item of a list of containers, volumes or variables, or null.
const Doc& item_named(const Doc& list, std::string_view name);

/// Keeps what maps, layouts and results need.
void trim_pod(Doc& pod);

bool has_check(const Doc& pod);
/// It is not being deleted, and has not failed.
bool is_live(const Doc& pod);
/// It is live, and its check has yet to let it start.
bool awaits_check(const Doc& pod);
/// It awaits its check, and cannot be reached yet.
bool lacks_address(const Doc& pod);

/// The last run of a pod's check that has ended.
struct CheckRun {
  /// Made up, as could not test, for a check that left none.
  PreflightSummary summary;
  /// Whether the check itself wrote `summary`.
  bool spoke = false;
  Time started;
  Time ended;
};
std::optional<CheckRun> last_check_run(const Doc& pod);

}  // namespace muster::preflight
