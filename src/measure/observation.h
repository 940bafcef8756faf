#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/text.h"

namespace muster {

enum class DataCheck { kUnchecked, kPassed, kFailed };
constexpr auto names_of(DataCheck /*unused*/) {
  return std::to_array<std::string_view>({"unchecked", "passed", "failed"});
}

/// What a complaint in a log is about. The first three blame no hardware.
enum class FailureClass { kLaunch, kConfiguration, kBusy, kNetwork, kGpu, kWrongData };
constexpr auto names_of(FailureClass /*unused*/) {
  return std::to_array<std::string_view>({"launch", "configuration", "busy", "network", "gpu", "wrong-data"});
}

/// Where in a group something was seen. Every part may be unknown.
struct Site {
  /// The node's position in its group, where the output gives that.
  std::optional<int> node;
  /// The host as the output names it, which need not be the node's name.
  std::string host;
  /// Such as gpu3, mlx5_1 or rail2.
  std::string device;

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("host", self.host);
    field("device", self.device);
  }
};

/// One measured value, under the name that thresholds use for it.
struct Figure {
  std::string metric;
  double value = 0;
  Site site;
  /// In a test that reports window by window: the window, from 1, that gave this worst value.
  std::optional<int> window;

  static void fields(auto& self, auto&& field) {
    field("metric", self.metric);
    field("value", self.value);
    field("site", self.site);
    field("window", self.window);
  }
};

/// Something that the output says went wrong, or nearly did.
struct Complaint {
  FailureClass failure_class = FailureClass::kLaunch;
  Site site;
  std::string message;
  /// The site failed a check of its own, with no other node involved. Otherwise the site is evidence
  /// only: the first to complain is as often a victim as the cause.
  bool own_fault = false;
  /// It fails the run whatever the exit status. Other complaints explain a failure, or are warnings.
  bool fatal = false;

  static void fields(auto& self, auto&& field) {
    field("class", self.failure_class);
    field("site", self.site);
    field("message", self.message);
    field("ownFault", self.own_fault);
    field("fatal", self.fatal);
  }
};

/// Out-of-place results by message size, ascending, each the mean over the cycles of the sweep.
struct Sweep {
  std::vector<uint64_t> size_bytes;
  std::vector<double> bus_bandwidth_gbps;

  static void fields(auto& self, auto&& field) {
    field("sizeBytes", self.size_bytes);
    field("busBandwidthGBps", self.bus_bandwidth_gbps);
  }
};

/// What one job's whole output says. Its size is bounded however long the output is.
struct Observation {
  /// The workload itself printed something, so the launch worked.
  bool started = false;
  /// It printed results and its closing lines.
  bool complete = false;
  DataCheck data_check = DataCheck::kUnchecked;
  /// One for each metric and site: the worst, if there were several windows or runs.
  std::vector<Figure> figures;
  Sweep sweep;
  /// The most telling first, without repeats.
  std::vector<Complaint> complaints;
  /// How many ranks and distinct hosts the output lists, or 0.
  int ranks = 0;
  int hosts = 0;
  /// NCCL's networks, such as IB or Socket.
  Strings transports;

  static void fields(auto& self, auto&& field) {
    field("started", self.started);
    field("complete", self.complete);
    field("dataCheck", self.data_check);
    field("figures", self.figures);
    field("sweep", self.sweep);
    field("complaints", self.complaints);
    field("ranks", self.ranks);
    field("hosts", self.hosts);
    field("transports", self.transports);
  }
};

}  // namespace muster
