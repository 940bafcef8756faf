#pragma once

#include "run/journal/state_folder.h"
#include "run/prepare/request.h"

namespace muster {

/// The runs in the environment's state folder. A name is the start of an id, and empty is the latest.
class StoredHistory final : public RunHistory {
 public:
  /// `warn` hears of what could not be read or written.
  explicit StoredHistory(std::function<void(const Strings&)> warn) : warn_(std::move(warn)) {}

  Run find(const std::string& name) const override;
  std::set<std::string> convicted_since(const Run& run, Time since) const override;
  /// It also drains and resumes nodes in Slurm, if the run was asked to.
  void remember(Run& run, Journal& journal) const override;

 private:
  std::function<void(const Strings&)> warn_;
};

}  // namespace muster
