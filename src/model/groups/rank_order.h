#pragma once

#include <array>
#include <string>
#include <string_view>

#include "formats/doc/doc.h"

namespace muster {

/// How a launcher ranks a gang's pods, for an owner who knows better than the pods show. Placement and
/// preflight both read it.
inline constexpr const char* kRankOrderAnnotation = "muster.dev/rank-order";

/// By the controller's indices; by host name, node7 before node66; or, under two names, by host name as text,
/// as torchrun's c10d rendezvous does.
enum class RankOrder { kIndex, kNatural, kString, kHostname, kUnknown };
constexpr auto names_of(RankOrder /*unused*/) {
  return std::to_array<std::string_view>({"index", "natural", "string", "hostname", "unknown"});
}

constexpr bool goes_by_name(RankOrder order) {
  return order != RankOrder::kIndex && order != RankOrder::kUnknown;
}

/// As much of a pod's full host name as decides its order.
std::string ranked_name(const Doc& pod);
/// Compares two of those. An order that does not go by name breaks its ties naturally.
bool ranks_before(RankOrder order, std::string_view name, std::string_view other);

}  // namespace muster
