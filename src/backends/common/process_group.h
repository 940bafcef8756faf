#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/engine/backend.h"

namespace muster {

/// The processes of one job, usually one on each node. It merges their output line by line, and works out
/// from how each ended how the job did.
class ProcessGroup {
 public:
  /// Each process's node; empty for one that stands for the whole group, as a launcher does.
  ProcessGroup(std::string job, Strings nodes);

  const Strings& nodes() const { return nodes_; }
  bool has_ended(size_t member) const { return members_[member].ended; }
  bool done() const { return remaining_ == 0; }

  void output(size_t member, std::string_view text);
  void exited(size_t member, ExitStatus status);
  void not_launched(size_t member, const std::string& cause);
  void lost(size_t member, const std::string& cause);

  /// Asks for the rest to be stopped. A failure does so by itself, a little later: the others get a moment to
  /// say what they saw.
  void request_stop() { stop_due_ = current_time(); }
  Time stop_due() const { return stopping_ ? Time::max() : stop_due_; }
  /// True once, when the caller must stop the members that still run. How they end then says nothing.
  bool begin_stop();

  /// Hands over the output so far, and the end if the gang is done.
  void report(std::vector<Event>& events);

 private:
  struct Member {
    std::string partial_line;
    bool ended = false;
  };
  void end_member(size_t member, std::optional<Duration> stop_after);

  std::string job_;
  Strings nodes_;
  std::vector<Member> members_;
  size_t remaining_;
  std::string lines_;
  JobEnd end_;
  Time stop_due_ = Time::max();
  bool stopping_ = false;
};

}  // namespace muster
