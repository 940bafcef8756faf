#pragma once

#include <deque>
#include <thread>

#include "features/nvlink/control/controller.h"

namespace muster::nvlink {

/// Gives what a host's GPUs show, for read_host. Throws InvalidInput or CouldNotTest. For any thread.
using HostSource = std::function<std::string(const std::string& host)>;

/// Runs the shell command `script` on each host by `ssh`, or directly on this one.
HostSource command_source(Strings ssh, std::string script, Duration timeout);
/// Reads the file in `folder` that is named after the host, unless it is older than `max_age`.
HostSource folder_source(std::string folder, std::optional<Duration> max_age);
/// The hosts that have a file there: HOST, or HOST with .txt, .xml, .csv, .log or .out. Throws InvalidInput.
Strings hosts_in_folder(const std::string& folder);

/// Reads each of the controller's observed hosts again and again, several at a time so that a dead one holds
/// up no other, and tells it. Its destructor waits for the readings that have begun.
class Observer {
 public:
  Observer(PartitionController& controller, HostSource source, Duration interval);

 private:
  void read_hosts(const std::stop_token& stop);
  void report(const std::stop_token& stop);

  PartitionController& controller_;
  HostSource source_;
  Duration interval_;

  std::mutex mutex_;
  std::condition_variable_any wake_;
  /// By the time when each is due.
  std::deque<std::pair<Time, std::string>> queue_;
  std::map<std::string, HostReading> readings_;
  bool has_news_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace muster::nvlink
