#include "operator/preflight/gang_slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "formats/doc/schema.h"
#include "model/groups/roster.h"
#include "operator/preflight/checked_pod.h"

namespace muster::preflight {
namespace {

std::string pod_name(const PodSlot& seat) { return kube::key_of(*seat.pod).name; }

void await_place(GangSlots& seating, std::string place) {
  constexpr size_t kMostNamed = 64;
  if (++seating.awaited_count <= kMostNamed) {
    seating.awaited.push_back(std::move(place));
  } else {
    seating.awaited.back() = fmt::format("{} more", seating.awaited_count - kMostNamed + 1);
  }
}

/// The live pods of the gang's latest restart, the newest first.
std::vector<PodSlot> contenders(const std::vector<Doc>& pods, const ObjectLookup& lookup) {
  std::vector<std::pair<std::string, const Doc*>> by_age;
  for (const Doc& pod : pods) {
    if (is_live(pod))
      by_age.emplace_back(pod["metadata"]["creationTimestamp"].text() + kube::uid_of(pod), &pod);
  }
  std::ranges::sort(by_age, std::greater());
  std::vector<PodSlot> seats;
  seats.reserve(by_age.size());
  for (const auto& [age, pod] : by_age) seats.push_back({pod, membership_of(*pod, lookup)});

  const Membership newest = std::ranges::max_element(seats, {}, [](const PodSlot& seat) {
                              return std::pair(has_check(*seat.pod), seat.membership.restarts);
                            })->membership;
  if (!newest.obstacle.empty()) throw CouldNotTest(newest.obstacle);
  std::erase_if(seats, [&](const PodSlot& seat) {
    return seat.membership.id != newest.id || seat.membership.restarts != newest.restarts;
  });
  for (PodSlot& seat : seats) seat.membership.size = newest.size;
  return seats;
}

void seat_by_index(std::vector<PodSlot> candidates, GangSlots& seating) {
  const int size = candidates[0].membership.size;
  std::map<int, PodSlot> taken;
  for (PodSlot& seat : candidates) {
    const int index = *seat.membership.index;
    // A launcher may have a pod too many for a moment. An owner who numbers pods by hand has made a mistake.
    if (seat.membership.launcher == "Gang" && index >= size)
      throw InvalidInput("{} has node rank {} in a gang of {}", pod_name(seat), index, size);
    if (seat.membership.launcher == "Gang" && taken.contains(index))
      throw InvalidInput("both {} and {} have node rank {}", pod_name(taken.at(index)), pod_name(seat),
                         index);
    taken.try_emplace(index, std::move(seat));
  }
  for (int index = 0; index < size; ++index) {
    if (const auto found = taken.find(index); found != taken.end()) {
      seating.seats.push_back(std::move(found->second));
    } else {
      await_place(seating, fmt::format("index {}", index));
    }
  }
}

void seat_anywhere(std::vector<PodSlot> candidates, GangSlots& seating) {
  const auto size = static_cast<size_t>(candidates[0].membership.size);
  if (candidates.size() < size) await_place(seating, count_of(size - candidates.size(), "more pod"));
  if (candidates.size() > size)
    throw CouldNotTest("{} without indices contend for {}", count_of(candidates.size(), "pod"),
                       count_of(size, "place"));
  std::ranges::sort(candidates, natural_less, pod_name);
  seating.seats = std::move(candidates);
}

void order_by_node_rank(GangSlots& seating) {
  std::vector<PodSlot>& seats = seating.seats;
  seating.source = seats[0].membership.source;
  for (const PodSlot& seat : seats) {
    if (seating.order_unknown.empty()) seating.order_unknown = seat.membership.order_unknown;
  }
  if (!seating.order_unknown.empty()) return;
  std::ranges::stable_sort(seats, {}, [](const PodSlot& seat) { return seat.membership.node_rank; });
  for (size_t place = 0; place < seats.size() && seating.order_unknown.empty(); ++place) {
    if (seats[place].membership.node_rank != static_cast<int>(place))
      seating.order_unknown = fmt::format("no pod is started with node rank {}", place);
  }
}

void order_seats(GangSlots& seating) {
  const Doc& rule = (*seating.seats[0].pod)["metadata"]["annotations"][kRankOrderAnnotation];
  if (rule.is_null()) return order_by_node_rank(seating);
  validate(rule.text(), Schema::one_of(all_names<RankOrder>()), kRankOrderAnnotation);
  const auto order = from_doc<RankOrder>(rule);
  seating.source = fmt::format("{}: {}", kRankOrderAnnotation, rule.text());
  if (goes_by_name(order)) {
    std::ranges::sort(seating.seats, [&](const PodSlot& a, const PodSlot& b) {
      return ranks_before(order, ranked_name(*a.pod), ranked_name(*b.pod));
    });
  }
  if (order == RankOrder::kUnknown) seating.order_unknown = fmt::format("{} says so", kRankOrderAnnotation);
  if (order == RankOrder::kIndex && !seating.seats[0].membership.index)
    throw InvalidInput("{} is index, but the pods bear no indices", kRankOrderAnnotation);
}

}  // namespace

GangSlots seat_pods(const std::vector<Doc>& pods, const ObjectLookup& lookup) {
  std::vector<PodSlot> candidates = contenders(pods, lookup);
  GangSlots seating;
  if (std::ranges::all_of(candidates,
                          [](const PodSlot& seat) { return seat.membership.index.has_value(); })) {
    seat_by_index(std::move(candidates), seating);
  } else {
    seat_anywhere(std::move(candidates), seating);
  }
  for (const PodSlot& seat : seating.seats) {
    if (lacks_address(*seat.pod)) await_place(seating, pod_name(seat));
  }
  if (seating.awaited.empty()) order_seats(seating);
  return seating;
}

}  // namespace muster::preflight
