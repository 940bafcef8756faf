#pragma once

#include <optional>
#include <string>

#include "base/process.h"
#include "features/preflight/meeting.h"

namespace muster::preflight {

constexpr int kPodMeetingPort = 29411;

/// A file's bytes; empty if it is missing, as a volume's files are until the kubelet has written them.
std::string read_if_there(const std::string& path);

/// A pod's meeting, from the map that the operator keeps in a file.
class MapFile {
 public:
  /// `env` has the variables of pod_contract.h. Throws InvalidInput.
  MapFile(Environment env, const PreflightSettings& settings);

  /// Waits until the file holds a whole map with this pod in it. Throws InvalidInput for a map that is
  /// refused, and CouldNotTest when the time is up.
  const Meeting& meeting();

 private:
  void read_again();
  const GangMember* own_member() const;
  /// Throws what keeps the map from ever becoming usable.
  bool is_usable() const;
  Meeting meeting_of_map() const;
  [[noreturn]] void give_up() const;

  std::string path_;
  std::string uid_;
  std::string name_;
  std::string secret_path_;
  const PreflightSettings& settings_;

  std::string bytes_;
  std::string secret_;
  std::optional<GroupMap> map_;
  std::optional<Meeting> meeting_;
};

}  // namespace muster::preflight
