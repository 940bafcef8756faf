#include "logs/complaints.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/encoding.h"

namespace muster {

void Complaints::add(Weight weight, Complaint complaint, std::string_view kind) {
  unsigned& count = counts_.at(static_cast<size_t>(weight));
  const size_t limit = weight == Weight::kOwnFault ? kMaxOwnFaults : kMaxOfOtherWeights;
  // One place is kept for a fatal complaint, so that no flood of others can turn a failure into a pass.
  if (count >= limit - (complaint.fatal ? 0 : 1)) return;
  for (std::string* text : {&complaint.message, &complaint.site.host, &complaint.site.device})
    shorten(*text, kMaxMessageBytes);
  const Site& site = complaint.site;
  std::string key = fmt::format("{} {} {} {} {} {}", name_of(complaint.failure_class), complaint.fatal,
                                site.node.value_or(-1), site.host, site.device,
                                kind.empty() ? complaint.message : kind.substr(0, kMaxMessageBytes));
  if (!seen_.insert(std::move(key)).second) return;
  ++count;
  kept_.emplace_back(weight, std::move(complaint));
}

void Complaints::add_fault(FailureClass failure_class, Site site, std::string message,
                           std::string_view kind) {
  add(Weight::kOwnFault, {failure_class, std::move(site), std::move(message), true, true}, kind);
}

void Complaints::add_warning(FailureClass failure_class, Site site, std::string message,
                             std::string_view kind) {
  add(Weight::kWarning, {failure_class, std::move(site), std::move(message), false, false}, kind);
}

void Complaints::add_obstacle(FailureClass failure_class, Site site, std::string message) {
  add(Weight::kSetup, {failure_class, std::move(site), std::move(message), false, true});
}

std::vector<Complaint> Complaints::sorted() const {
  std::vector<Complaint> result;
  for (size_t weight = 0; weight < counts_.size(); ++weight) {
    for (const auto& [its_weight, complaint] : kept_) {
      if (static_cast<size_t>(its_weight) == weight) result.push_back(complaint);
    }
  }
  return result;
}

bool Complaints::any(FailureClass failure_class) const {
  return std::ranges::any_of(kept_,
                             [&](const auto& entry) { return entry.second.failure_class == failure_class; });
}

}  // namespace muster
