#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "run/engine/backend.h"

namespace muster {

/// Follows a file of Kubernetes Node objects that something else keeps up to date.
class InventoryWatch {
 public:
  explicit InventoryWatch(std::string path) : path_(std::move(path)) {}

  /// False if the file holds no Node objects, or cannot be read again.
  bool begin();
  /// Adds an event for each node if the file has changed. One that is half written is tried again later.
  void collect(std::vector<Event>& events);

 private:
  bool read(std::vector<Event>& events) const;

  std::string path_;
  bool watching_ = false;
  std::filesystem::file_time_type seen_ = std::filesystem::file_time_type::min();
  Time next_look_;
};

}  // namespace muster
