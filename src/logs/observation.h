#pragma once

#include <array>
#include <cstdint>
#include <map>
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

/// What a complaint in a log is about. Those before kNetwork blame no hardware.
enum class FailureClass {
  kLaunch,
  kConfiguration,
  kBusy,
  kProgram,
  /// It names no cause, as when a rank has waited for another in vain.
  kSymptom,
  kNetwork,
  kGpu,
  kHost,
  kWrongData,
  kStall
};
constexpr auto names_of(FailureClass /*unused*/) {
  return std::to_array<std::string_view>({"launch", "configuration", "busy", "program", "symptom", "network",
                                          "gpu", "host", "wrong-data", "stall"});
}

/// Such as "network error".
inline std::string error_words(FailureClass failure_class) {
  return failure_class == FailureClass::kSymptom ? "error" : std::string(name_of(failure_class)) + " error";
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

/// How a training run went, over all its attempts. Times are in seconds.
struct TrainingDetails {
  /// The LogProfile that read it.
  std::string profile;
  /// Each step counts once, however many ranks printed it.
  int64_t logged_steps = 0;
  int64_t last_step = 0;
  int64_t highest_step = 0;
  std::optional<int64_t> total_steps;
  std::optional<double> last_loss;
  std::optional<int64_t> last_checkpoint_step;
  int interruptions = 0;
  /// The terms of goodputRatio. The first is absent where the steps have no times.
  std::optional<double> training_time;
  double lost_work_time = 0;
  double reschedule_time = 0;
  double resume_time = 0;
  double checkpoint_save_time = 0;
  /// The run ended within its warm-up, so avgStepTimeSec comes from warm-up steps.
  bool only_warmup = false;
  /// The log shows the end of training, or the profile has no way to show it.
  bool finished = false;
  /// The words in which a launcher said, after the last step, that a process had failed.
  std::string exit_error;

  static void fields(auto& self, auto&& field) {
    field("profile", self.profile);
    field("loggedSteps", self.logged_steps);
    field("lastStep", self.last_step);
    field("highestStep", self.highest_step);
    field("totalSteps", self.total_steps);
    field("lastLoss", self.last_loss);
    field("lastCheckpointStep", self.last_checkpoint_step);
    field("interruptionCount", self.interruptions);
    field("trainingTimeSec", self.training_time);
    field("lostWorkTimeSec", self.lost_work_time);
    field("rescheduleTimeSec", self.reschedule_time);
    field("resumeTimeSec", self.resume_time);
    field("checkpointSaveTimeSec", self.checkpoint_save_time);
    field("onlyWarmup", self.only_warmup);
    field("finished", self.finished);
    field("exitError", self.exit_error);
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
  std::optional<TrainingDetails> training;
  /// What the node has, such as gpuCount or driver, to compare with its fleet. One that could not be read is
  /// absent.
  std::map<std::string, std::string> facts;
  /// What the probe's tests `paths` and `ports` print, a line for each record, without its first three words.
  /// A million flows take far less room so than as fields.
  std::optional<std::string> records;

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
    field("training", self.training);
    field("facts", self.facts);
    field("records", self.records);
  }
};

}  // namespace muster
