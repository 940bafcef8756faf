#include "features/nvlink/control/stored_reading.h"

#include "features/nvlink/model/description.h"

namespace muster::nvlink {

StoredReading stored_form(const HostReading& reading) {
  StoredReading stored{.has_joined = reading.has_joined};
  for (const auto& [domain, gpus] : reading.gpus) {
    for (const DomainGpu& gpu : gpus) {
      const auto links = reading.most_links.find(gpu.index);
      stored.gpus.push_back(
          {gpu.index, gpu.uuid, domain, gpu.clique, links == reading.most_links.end() ? 0 : links->second});
    }
  }
  return stored;
}

HostReading restore_reading(const std::string& host, const StoredReading& stored) {
  HostReading reading{.problem = kNotReadYet, .has_joined = stored.has_joined};
  for (const SeenGpu& gpu : stored.gpus) {
    reading.gpus[gpu.domain].push_back({.uid = gpu_uid(host, gpu.index),
                                        .uuid = gpu.uuid,
                                        .host = host,
                                        .index = gpu.index,
                                        .partition = gpu.clique,
                                        .clique = gpu.clique});
    reading.most_links[gpu.index] = gpu.most_links;
  }
  return reading;
}

}  // namespace muster::nvlink
