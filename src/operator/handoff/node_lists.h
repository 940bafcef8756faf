#pragma once

#include "operator/handoff/ledger.h"

// The ConfigMaps that NVSentinel's certification monitor reads.

namespace muster::handoff {

/// The name of a list of `certification`'s category; `sort` is "failed" or "succeeded".
std::string list_name(std::string_view sort, const Doc& certification, size_t category);

/// Each gives a ConfigMap that goes with `certification`. A node has at most one of `holds`.
Doc failed_nodes_list(const Doc& certification, size_t category, Holds holds);
Doc succeeded_nodes_list(const Doc& certification, size_t category, Strings nodes);

/// Takes nodes off a failed-nodes ConfigMap, which makes the monitor let them go.
void strike_off(Doc& config_map, const std::set<std::string>& nodes);

}  // namespace muster::handoff
