#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "logs/observation.h"

namespace muster {

/// How much a complaint says about the cause of a failure, from most to least.
enum class Weight {
  kOwnFault,
  kBadData,
  /// An error from a GPU or an adapter.
  kHardware,
  /// Something that stops a run on sound hardware.
  kSetup,
  /// A peer stopped answering over RDMA, which is the network's doing unless something else ended that peer.
  kUnanswered,
  /// What a process says when another one has failed.
  kSymptom,
  kWarning,
};

/// Collects complaints in bounded memory.
class Complaints {
 public:
  static constexpr size_t kMaxOwnFaults = 65536;
  static constexpr size_t kMaxOfOtherWeights = 64;
  static constexpr size_t kMaxMessageBytes = 400;

  /// Complaints of one `kind`, class and site are repeats, and the first is kept. The kind is the message if
  /// none is given.
  void add(Weight weight, Complaint complaint, std::string_view kind = {});
  /// A check that the site failed by itself. It fails the run.
  void add_fault(FailureClass failure_class, Site site, std::string message, std::string_view kind = {});
  /// It fails nothing.
  void add_warning(FailureClass failure_class, Site site, std::string message, std::string_view kind = {});
  /// Something that kept the test from running. It fails the run, and blames no hardware.
  void add_obstacle(FailureClass failure_class, Site site, std::string message);

  /// By weight, then as they came.
  std::vector<Complaint> sorted() const;
  bool any(FailureClass failure_class) const;

 private:
  std::vector<std::pair<Weight, Complaint>> kept_;
  std::set<std::string> seen_;
  std::array<unsigned, static_cast<size_t>(Weight::kWarning) + 1> counts_{};
};

}  // namespace muster
