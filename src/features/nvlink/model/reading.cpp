#include "features/nvlink/model/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "features/nvlink/model/description.h"
#include "features/nvlink/model/nvlink_listing.h"
#include "features/nvlink/model/wiring.h"
#include "logs/lines/line_splitter.h"
#include "logs/node/smi_reader.h"

namespace muster::nvlink {
namespace {

/// Adds each GPU that is no longer listed, as cut off, and says whether there was one. The others then keep
/// the numbers that they had. A GPU that another has replaced is not missed. `now` has some GPU.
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

/// Carries the counts of links forward. If a GPU lists fewer than it did, and no fault explains that, the
/// reading gets a problem: the listing has failed or is cut off.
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

/// The last one that the text holds.
GpuSnapshot read_smi(std::string_view text, NvlinkListing& listing) {
  JobLog log;
  GpuSnapshot snapshot;
  SmiReader reader(log, [&](GpuSnapshot&& read) { snapshot = std::move(read); });
  std::string first_line;
  LineSplitter splitter([&](Line& line) {
    if (first_line.empty()) first_line = trim(line.whole).substr(0, 200);
    if (!listing.read(line.whole)) reader.read(line);
  });
  splitter.feed(text);
  splitter.flush();
  reader.conclude();
  if (snapshot.gpus.empty())
    throw InvalidInput(first_line.empty() ? "the output is empty"
                                          : "the output shows no GPU: " + printable(first_line));
  // A query of GPUs that have no fabric gives only N/A, which is an answer here.
  const bool says_none = std::ranges::all_of(
      snapshot.gpus, [](const GpuState& gpu) { return gpu.fabric.reported && !gpu.checked; });
  if (!snapshot.complete && !says_none) throw InvalidInput("the output is cut off, or lacks a GPU");
  if (std::ranges::none_of(snapshot.gpus, [](const GpuState& gpu) {
        return gpu.fabric.reported || gpu.fabric.clique_id || !gpu.lost.empty();
      }))
    throw InvalidInput("the output says nothing of the fabric");
  return snapshot;
}

/// Empty for a GPU that has joined none.
std::string joined_domain(const FabricState& fabric) {
  return fabric.has_joined() && fabric.clique_id <= INT_MAX ? printable(to_lower(fabric.cluster_uuid)) : "";
}

void judge_gpu(DomainGpu& gpu, GpuState state, bool in_domain) {
  // To be left out of every partition is no fault of a GPU that has joined.
  if (!joined_domain(state.fabric).empty()) state.fabric.clique_id.reset();
  // A PCIe card may have no bridge fitted.
  if (gpu.active_links() == 0 && state.fabric.state.empty() && !in_domain) {
    gpu.links.reset();
    gpu.down_links.clear();
  }
  judge_links(gpu);
  Strings problems =
      state.lost.empty() ? fabric_problems(state) : Strings{"the driver cannot reach it: " + state.lost};
  if (problems.empty()) return;
  // The driver's own complaints are about a GPU that has joined; all else keeps it out.
  const bool takes_part = problems == state.fabric.problems && gpu.health != Health::kNoNvlink;
  gpu.health = takes_part ? Health::kDegraded : Health::kNoNvlink;
  if (!gpu.problem.empty()) problems.push_back(gpu.problem);
  gpu.problem = printable(join(problems, "; "));
}

void finish_domain(NvlinkDomain& domain) {
  std::ranges::stable_sort(domain.gpus, natural_less, &DomainGpu::host);
  std::set<int> ids;
  int slot = 0;
  for (size_t i = 0; i < domain.gpus.size(); ++i) {
    DomainGpu& gpu = domain.gpus[i];
    if (i == 0 || gpu.host != domain.gpus[i - 1].host) ++slot;
    gpu.slot = slot;
    if (gpu.partition != kNoPartition) ids.insert(gpu.partition);
  }
  for (const int id : ids)
    domain.partitions.push_back({id, id == kDefaultPartition ? kDefaultName : fmt::format("clique-{}", id)});
}

}  // namespace

HostReading read_host(const std::string& host, std::string_view text, const HostReading& before) {
  NvlinkListing listing;
  const GpuSnapshot snapshot = read_smi(text, listing);
  // A GPU that has dropped out still belongs to the domain of its neighbours.
  std::string home;
  for (const GpuState& state : snapshot.gpus) home = std::max(home, joined_domain(state.fabric));

  int known_links = 0;
  for (const auto& [index, links] : before.most_links) known_links = std::max(known_links, links);

  HostReading reading{.has_joined = before.has_joined || !home.empty()};
  for (size_t i = 0; i < snapshot.gpus.size(); ++i) {
    const GpuState& state = snapshot.gpus[i];
    const auto numbered = state.device.starts_with("gpu") ? parse_int(state.device.substr(3)) : std::nullopt;
    const int index = static_cast<int>(numbered.value_or(i));
    const std::string domain = joined_domain(state.fabric);
    DomainGpu gpu{.uid = gpu_uid(host, index), .uuid = printable(state.uuid), .host = host, .index = index};
    gpu.partition = gpu.clique = domain.empty() ? kNoPartition : static_cast<int>(*state.fabric.clique_id);
    listing.describe(gpu, known_links);
    judge_gpu(gpu, state, reading.has_joined);
    if (domain.empty() && reading.has_joined && gpu.health == Health::kHealthy) {
      gpu.health = Health::kNoNvlink;
      gpu.problem = home.empty() ? "it has left its NVLink domain"
                                 : "it has joined no NVLink domain, unlike other GPUs of its host";
    }
    reading.gpus[domain.empty() ? home : domain].push_back(std::move(gpu));
  }
  // A bare table does not show where it ends.
  if (restore_vanished_gpus(reading, before) && !snapshot.attached_gpus && listing.empty())
    throw InvalidInput("the output is cut off, or lacks a GPU that it had before");
  notice_unlisted_links(reading, before);
  for (auto& [uuid, gpus] : reading.gpus) std::ranges::sort(gpus, {}, &DomainGpu::index);
  return reading;
}

void set_observed(Snapshot& snapshot, const std::map<std::string, HostReading>& readings) {
  std::erase_if(snapshot.domains, [](const NvlinkDomain& domain) { return domain.is_observed(); });
  snapshot.lone_hosts.clear();
  std::map<std::string, std::vector<DomainGpu>> gpus_by_domain;
  for (const auto& [host, reading] : readings) {
    if (reading.gpus.empty()) snapshot.lone_hosts.push_back({host, reading.problem});
    for (const auto& [uuid, gpus] : reading.gpus) {
      for (DomainGpu gpu : gpus) {
        if (!reading.problem.empty()) {
          gpu.health = Health::kUnknown;
          gpu.problem = reading.problem;
        }
        gpus_by_domain[uuid].push_back(std::move(gpu));
      }
    }
  }
  for (auto& [uuid, gpus] : gpus_by_domain) {
    NvlinkDomain domain{.name = uuid.empty() ? "none" : uuid,
                        .uuid = uuid,
                        .model = kObserved,
                        .default_clique = kDefaultPartition,
                        .gpus = std::move(gpus)};
    finish_domain(domain);
    snapshot.domains.push_back(std::move(domain));
  }
}

}  // namespace muster::nvlink
