#pragma once

#include <mutex>

#include "base/units.h"
#include "clients/kube/config.h"

namespace muster::kube {

/// A configuration's credentials, kept fresh: files are read again each minute, and a plugin is run again
/// when what it printed expires. For any thread.
class Identity {
 public:
  /// `config` outlives it.
  explicit Identity(const Config& config) : config_(config), current_(config.credentials) {}

  /// Throws ApiError if there are none to be had.
  Credentials current();
  /// After the server has refused `used`. Whether there are others to try.
  bool renew(const Credentials& used);

 private:
  void refresh();
  void read_files();
  void run_plugin();

  const Config& config_;
  std::mutex mutex_;
  Credentials current_;
  Time good_until_;
};

}  // namespace muster::kube
