#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/process.h"

namespace muster::slurm {

/// Tells the user what is being waited for.
using Notify = std::function<void(const std::string& message)>;

constexpr Duration kDefaultPatience = std::chrono::seconds(60);

/// The patience with slurmctld has run out.
class ControllerAway : public CouldNotTest {
 public:
  explicit ControllerAway(const std::string& complaint)
      : CouldNotTest("slurmctld does not answer: " + complaint) {}
};

/// Slurm's own commands, which unlike its library and its REST API are on every login node and match the
/// cluster's version.
class Client {
 public:
  /// A command is repeated for `patience` while slurmctld is away.
  explicit Client(Duration patience = kDefaultPatience, Notify notify = {})
      : patience_(patience), notify_(std::move(notify)) {}

  /// The command's standard output. Throws CouldNotTest, with Slurm's message, if it fails or is interrupted.
  std::string run(const Strings& words) const;
  /// The same, for cleaning up: an interrupt does not cut it short.
  std::string insist(const Strings& words) const;

  /// `scontrol show config`, by key. It is asked once.
  std::map<std::string, std::string> config() const;

  /// `scontrol show topology`, of the default one or the one of that name; empty if Slurm knows none.
  std::string topology(const std::string& name = "") const;
  /// What `srun --mpi` takes here, such as none, pmi2 and pmix.
  Strings mpi_plugins() const;

  Duration patience() const { return patience_; }
  void notify(const std::string& message) const;

 private:
  std::string repeat(const Strings& words, bool interruptible) const;

  Duration patience_;
  Notify notify_;
  mutable std::optional<std::map<std::string, std::string>> config_;
};

/// A Slurm command, without the variables through which a surrounding job or step would change its meaning.
ProcessSpec command(Strings words);

/// A second, or until an interrupt.
void pause_before_retry();

/// A host list that Slurm printed. One that cannot be read is not the user's doing, so it throws
/// CouldNotTest.
Strings printed_hosts(std::string_view list);
Strings parse_mpi_plugins(std::string_view list);
/// Whether a command's error output says that it got no answer from slurmctld.
bool controller_is_away(std::string_view errors);
/// A command's error output as one line, without the command's own prefixes.
std::string complaint_in(std::string_view errors);

/// A field that Slurm printed; empty for its words for nothing.
std::string field_value(std::string_view text);

}  // namespace muster::slurm
