#include "features/topology_sync/feed.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/files.h"
#include "base/hostlist.h"
#include "base/poller.h"
#include "model/cluster/topology/cliques.h"
#include "model/cluster/topology/sources.h"

namespace muster::topology_sync {

topology::Graph graph_of_fabric(const nvlink::Snapshot& snapshot) {
  std::vector<topology::Gpu> gpus;
  for (const nvlink::NvlinkDomain& domain : snapshot.domains) {
    for (const nvlink::DomainGpu& gpu : domain.gpus) {
      // A GPU that awaits a reset has left the clique that it still reports.
      const int clique = gpu.reset_pending ? 0 : gpu.clique;
      gpus.push_back({.node = gpu.host,
                      .device = fmt::format("gpu{}", gpu.index),
                      .clique = topology::clique_name(domain.uuid, clique),
                      .fabric = gpu.is_faulty()                          ? "unhealthy"
                                : gpu.health == nvlink::Health::kHealthy ? "healthy"
                                                                         : "unknown",
                      .problem = gpu.is_faulty() ? gpu.problem : ""});
    }
  }
  Strings unread;
  for (const nvlink::LoneHost& host : snapshot.lone_hosts) {
    gpus.push_back({.node = host.name, .fabric = host.problem.empty() ? "absent" : "unknown"});
    if (!host.problem.empty()) unread.push_back(host.name);
  }
  for (const topology::Gpu& gpu : gpus) check_node_name(gpu.node);
  topology::Graph graph = topology::graph_of_gpus(std::move(gpus));
  if (!unread.empty())
    graph.warnings.push_back("the partition controller has not read " + brief_hostlist(unread));
  return graph;
}

Feed::Feed(Sources fixed, Strings paths, const std::optional<nvlink::ControllerEndpoint>& controller)
    : fixed_(std::move(fixed)), paths_(std::move(paths)) {
  if (!controller) return;
  address_ = controller->address;
  controller_ = std::make_unique<nvlink::Client>(*controller);
}

Sources Feed::read() {
  stamps_read_ = stamps();
  Sources sources = fixed_;
  for (const std::string& path : paths_)
    sources.push_back({input_name(path), topology::read_source(read_text_file(path), input_name(path))});
  if (!controller_) return sources;
  revision_.reset();
  const nvlink::Snapshot snapshot = controller_->snapshot();
  revision_ = snapshot.revision;
  sources.push_back({address_, graph_of_fabric(snapshot)});
  return sources;
}

bool Feed::wait_for_change(Duration patience) {
  Poller poller;
  poller.wake_by(current_time() + patience);
  if (revision_) {
    try {
      if (!controller_->wait_for_change(*revision_, patience)) return files_have_settled();
    } catch (const CouldNotTest&) {
      // The next reading says why. If that works, this must not become a busy loop.
      poller.wait();
    }
    revision_.reset();
    return true;
  }
  poller.wait();
  return files_have_settled();
}

/// A file that is still being written differs from one look to the next.
bool Feed::files_have_settled() {
  const Strings before = std::exchange(stamps_seen_, stamps());
  return stamps_seen_ == before && stamps_seen_ != stamps_read_;
}

Strings Feed::stamps() const {
  Strings stamps;
  for (const std::string& path : paths_) {
    struct stat status {};
    stat(path.c_str(), &status);
    stamps.push_back(fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                                 status.st_ctim.tv_nsec));
  }
  return stamps;
}

}  // namespace muster::topology_sync
