#pragma once

#include "support/muster.h"

namespace muster::test {

/// Runs muster on the Slurm lab's controller, as an ordinary user. Each test finds the lab as new, and must
/// leave no job in it.
class InSlurmLab : public MusterTest {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// From now on muster runs as Slurm's administrator, or behind other words, such as salloc's.
  void run_as_root() { program[1] = "ctl"; }
  void run_behind(const Strings& words) { program.insert(program.end() - 1, words.begin(), words.end()); }

  /// `lab/slurm arguments`
  static std::string slurm(const Strings& arguments);
  /// One of Slurm's commands, as root. Its output, trimmed.
  static std::string ctl(Strings words);
  /// A copy of a built program that the ordinary user can run.
  std::string shared_copy(const std::string& built) const;
  /// Puts a script ahead of the program `name` in PATH.
  void shadow(const std::string& name, const std::string& script);

  /// One of the files beside slurm.conf.
  static std::string setting_file(const std::string& name);
  /// Restarts slurmctld with these files, by name. TearDown puts the lab's own back.
  void restart_with(const std::map<std::string, std::string>& files);

 private:
  std::map<std::string, std::string> originals_;
  bool up_ = false;
};

}  // namespace muster::test
