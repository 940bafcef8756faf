#pragma once

#include <gmock/gmock.h>

#include <map>

#include "operator/preflight/gathering.h"
#include "operator/preflight/injection.h"

namespace muster::preflight {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Doc yaml(const std::string& text);
/// The names of a list's items.
Strings names_in(const Doc& list);

/// Pods as launchers make them, and the objects that they refer to.
class PodsTest : public testing::Test {
 protected:
  /// `metadata` and `container` are YAML maps, merged into a pod whose container has two GPUs.
  static Doc pod(const std::string& name, const std::string& metadata = "{}",
                 const std::string& container = "{}");
  /// Of the Indexed Job "train", which it sets to `size` pods.
  Doc job_pod(int index, int size, const std::string& metadata = "{}", const std::string& container = "{}");

  /// As the webhook leaves it.
  webhook::AdmissionRequest admitted(Doc pod, const std::string& paused = "");
  /// Admitted, on a node, with a UID and an address, and as the operator keeps it.
  Doc started(Doc pod);
  std::vector<Doc> started_job(int size, const std::string& metadata = "{}",
                               const std::string& container = "{}");
  /// Ends its check at `now`.
  void end_check(Doc& pod, int status, const std::string& message) const;
  GroupMap map_of(const std::vector<Doc>& pods);
  /// "NAME RANKS" of each member.
  static Strings seats_of(const GroupMap& map);

  /// By "PLURAL/NAME".
  std::map<std::string, Doc> objects;
  ObjectLookup lookup = [this](const ObjectAddress& address) {
    return objects[address.plural + "/" + address.name];
  };
  InjectionSettings settings{.image = {"registry.example/muster:1"}};
  Time now = Time(std::chrono::days(20000));

 private:
  int made_ = 0;
};

}  // namespace muster::preflight
