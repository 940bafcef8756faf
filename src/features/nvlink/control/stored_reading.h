#pragma once

#include <string>
#include <vector>

#include "features/nvlink/model/reading.h"

// What is kept of an observed host: what it has shown, so that what it shows no more is missed after a
// restart too. Its health is read afresh.

namespace muster::nvlink {

struct SeenGpu {
  int index = 0;
  std::string uuid;
  /// Its domain's UUID.
  std::string domain;
  int clique = 0;
  int most_links = 0;

  static void fields(auto& self, auto&& field) {
    field("index", self.index);
    field("uuid", self.uuid);
    field("domain", self.domain);
    field("clique", self.clique);
    field("mostLinks", self.most_links);
  }
};

struct StoredReading {
  std::vector<SeenGpu> gpus;
  bool has_joined = false;

  static void fields(auto& self, auto&& field) {
    field("gpus", self.gpus);
    field("hasJoined", self.has_joined);
  }
};

StoredReading stored_form(const HostReading& reading);
/// As a host that has not been read yet.
HostReading restore_reading(const std::string& host, const StoredReading& stored);

}  // namespace muster::nvlink
