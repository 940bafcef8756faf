#pragma once

#include "features/explain/groups.h"

// Which rank does not do as the others do.

namespace muster::explain {

/// A collective, by its group's id and its number there.
using Collective = std::pair<size_t, int64_t>;

/// The ranks in the minority, with what each called, in the first of `collectives` of each group on which
/// members disagree. Both sides, if nothing tells them apart.
std::map<int, std::string> find_dissenters(const std::map<int, Dump>& dumps, const JobGroups& groups,
                                           const std::set<Collective>& collectives);

/// Whether the entry before `index` has so far always been followed by another call than the one there.
bool breaks_own_order(const Dump& dump, size_t index);

/// The first entry of a collective in a group of the dump's own, if it is kept.
const Dump::Entry* find_collective(const Dump& dump, std::optional<uint32_t> group, int64_t number);

}  // namespace muster::explain
