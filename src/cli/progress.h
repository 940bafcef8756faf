#pragma once

#include <set>
#include <string>

#include "run/engine/journal.h"

namespace muster::cli {

/// Tells standard error how a run is going: a line for each round and each job that is blocked or does not
/// pass, and on a terminal a status line that keeps itself up to date.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  void update(const Run& run, const Changes& changes, Time now);

 private:
  void announce_round(const Run& run, size_t workflow, const Job& job);
  void mention(const Job& job, std::string_view state, const std::string& message);
  void draw_status(const Run& run, Time now);
  void say(const std::string& line);
  void erase_status();

  bool terminal_;
  bool status_shown_ = false;
  bool halt_announced_ = false;
  Time last_drawn_;
  int round_ = 0;
  size_t workflow_ = 0;
  std::set<std::string> mentioned_;
};

}  // namespace muster::cli
