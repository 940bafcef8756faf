#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clients/kube/kind.h"
#include "features/conformance/gang.h"

namespace muster::conformance {

/// What the API server holds of one gang.
struct Sighting {
  /// The scheduler's object for it. Null if there is none.
  Doc group;
  std::vector<Doc> pods;
};

/// What a scheduler says of a gang.
struct SchedulerReply {
  /// It refuses this very gang, at its size, for want of room on the nodes.
  bool refused = false;
  /// Its own words, and why they do not count if they do not. Empty if it has said nothing.
  std::string words;
  /// How many members it found room for, if it says.
  std::optional<int64_t> placed;
  /// Waiting will not help.
  bool hopeless = false;
};

/// How one scheduler is asked for a gang, and how its answer is read. Its functions are pure.
struct SchedulerAdapter {
  std::string name;
  /// What its pods' schedulerName is unless the site has chosen another.
  std::string usual_name = "default-scheduler";
  std::string usual_queue;
  /// The kind of object that stands for a gang, and its API versions, the preferred first. Empty if it has
  /// none.
  std::string group_kind;
  Strings group_versions;
  /// The check creates that object. Otherwise the scheduler does.
  bool brings_group = true;
  /// Its refusal is overwritten by other words while the gang is still refused.
  bool refusal_flickers = false;

  /// What to create, in order.
  std::vector<Doc> (*objects)(const TestGang& gang) = nullptr;
  SchedulerReply (*read)(const TestGang& gang, const Sighting& seen) = nullptr;
  /// Optional: a warning about the group as the server has stored it, or nothing.
  std::string (*caveat)(const Doc& group) = nullptr;
};

// Each is defined in the file of its name.
SchedulerAdapter coscheduling();
SchedulerAdapter kai();
SchedulerAdapter kueue();
SchedulerAdapter muster_gate();
SchedulerAdapter native();
SchedulerAdapter volcano();

/// In the order in which they are detected. The last is kube-scheduler without gangs, which is always there.
const std::vector<SchedulerAdapter>& schedulers();
/// By its name here, or by a schedulerName such as kai-scheduler. Throws InvalidInput.
const SchedulerAdapter& find_scheduler(const std::string& name);

// For the adapters.

/// The PodGroup with that spec, then the members.
std::vector<Doc> group_and_members(const TestGang& gang, Doc spec, const Doc& pod_template);
/// The condition is from before `object` was made, or about an earlier spec.
bool is_stale(const Doc& condition, const Doc& object);
/// An answer that earns nothing.
SchedulerReply discounted(std::string_view why, const std::string& words);
/// Why `condition` cannot be about the present gang, whose group gives `size` as its size. Empty if it can.
std::string objection_to(const Doc& condition, const TestGang& gang, const Doc& group, int64_t size);

}  // namespace muster::conformance
