#include "features/nvlink/model/losses.h"

#include <algorithm>

#include "base/hostlist.h"

namespace muster::nvlink {

bool restore_vanished_gpus(HostReading& now, const HostReading& before) {
  std::vector<DomainGpu> missed;
  for (const auto& [uuid, gpus] : before.gpus) missed.insert(missed.end(), gpus.begin(), gpus.end());
  std::vector<DomainGpu*> unmatched;
  for (auto& [uuid, gpus] : now.gpus) {
    for (DomainGpu& gpu : gpus) unmatched.push_back(&gpu);
  }
  if (unmatched.size() >= missed.size()) return false;

  const auto match = [&](bool (*same)(const DomainGpu&, const DomainGpu&)) {
    for (DomainGpu*& gpu : unmatched) {
      const auto old =
          std::ranges::find_if(missed, [&](const DomainGpu& known) { return same(known, *gpu); });
      if (old == missed.end()) continue;
      gpu->index = old->index;
      gpu->uid = old->uid;
      missed.erase(old);
      gpu = nullptr;
    }
    std::erase(unmatched, nullptr);
  };
  // The driver numbers the remaining GPUs anew, so an index says less than a UUID.
  match([](const DomainGpu& old, const DomainGpu& gpu) { return !gpu.uuid.empty() && old.uuid == gpu.uuid; });
  match([](const DomainGpu& old, const DomainGpu& gpu) { return old.index == gpu.index; });
  match([](const DomainGpu& /*old*/, const DomainGpu& /*gpu*/) { return true; });
  for (const DomainGpu& old : missed) {
    now.gpus.rbegin()->second.push_back({.uid = old.uid,
                                         .uuid = old.uuid,
                                         .host = old.host,
                                         .index = old.index,
                                         .health = Health::kNoNvlink,
                                         .problem = "the driver no longer lists it"});
  }
  return true;
}

void notice_unlisted_links(HostReading& now, const HostReading& before) {
  now.most_links = before.most_links;
  Strings unlisted;
  bool faulty = false;
  for (const auto& [uuid, gpus] : now.gpus) {
    for (const DomainGpu& gpu : gpus) {
      int& most = now.most_links[gpu.index];
      if (gpu.links.value_or(0) < most) unlisted.push_back("gpu" + std::to_string(gpu.index));
      // With all of them down, their number may be a guess.
      if (gpu.active_links() > 0) most = std::max(most, gpu.links.value_or(0));
      faulty |= gpu.is_faulty();
    }
  }
  if (!unlisted.empty() && !faulty)
    now.problem = "it no longer lists all the NVLinks of " + compress_hostlist(unlisted);
}

}  // namespace muster::nvlink
