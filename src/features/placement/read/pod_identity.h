#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/groups/roster.h"

namespace muster::placement {

// Which of its gang's pods a Pod object is.

std::string host_of_pod(const Doc& pod);
/// What a pod and its replacement have in common: the node rank that they state, or else their host name.
std::string seat_of_pod(const Doc& pod);
/// The largest gang size that the pods state, or 0.
int64_t stated_gang_size(const std::vector<Doc>& pods);
/// The role of a Pod object, as role_templates names it; "pod" if no controller gave it one.
std::string role_of_pod(const Doc& pod);
/// Sorts Pod objects as their launcher ranks them, unless their owner has `stated` an order.
void sort_by_rank(std::vector<Doc>& pods, std::optional<RankOrder> stated);

}  // namespace muster::placement
