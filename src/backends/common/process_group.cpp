#include "backends/common/process_group.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace muster {

ProcessGroup::ProcessGroup(std::string job, Strings nodes)
    : job_(std::move(job)), nodes_(std::move(nodes)), members_(nodes_.size()), remaining_(nodes_.size()) {}

void ProcessGroup::output(size_t member, std::string_view text) {
  constexpr size_t kLongestHeldLine = size_t{1} << 20;
  if (members_.size() == 1) {
    lines_ += text;
    return;
  }
  std::string& partial = members_[member].partial_line;
  const size_t whole = partial.size() > kLongestHeldLine ? text.size() : text.find_last_of("\r\n") + 1;
  if (whole > 0) lines_.append(std::exchange(partial, {})).append(text.substr(0, whole));
  partial += text.substr(whole);
}

void ProcessGroup::exited(size_t member, ExitStatus status) {
  constexpr Duration kTimeToReport = std::chrono::seconds(3);
  if (has_ended(member)) return;
  const bool telling = !stopping_ && end_.kind == JobEnd::Kind::kExited;
  if (telling && status.signal != 0 && !nodes_[member].empty()) {
    if (end_.nodes.empty()) end_.status = status;
    end_.nodes.push_back(nodes_[member]);
  } else if (end_.status.ok()) {
    end_.status = status;
  }
  end_member(member, status.ok() ? std::nullopt : std::optional(kTimeToReport));
}

void ProcessGroup::not_launched(size_t member, const std::string& cause) {
  if (has_ended(member)) return;
  if (end_.kind == JobEnd::Kind::kExited) {
    end_ = {.kind = JobEnd::Kind::kNotLaunched,
            .message = nodes_[member].empty() ? cause : fmt::format("on {}: {}", nodes_[member], cause)};
  }
  end_member(member, Duration::zero());
}

void ProcessGroup::lost(size_t member, const std::string& cause) {
  if (has_ended(member)) return;
  if (end_.kind != JobEnd::Kind::kAgentLost)
    end_ = {.kind = JobEnd::Kind::kAgentLost, .message = fmt::format("on {}: {}", nodes_[member], cause)};
  end_.nodes.push_back(nodes_[member]);
  // Agents that die together must be seen to, before the job's end lets the run finish.
  end_member(member, std::chrono::seconds(1));
}

bool ProcessGroup::begin_stop() {
  if (current_time() < stop_due()) return false;
  return stopping_ = true;
}

void ProcessGroup::report(std::vector<Event>& events) {
  if (!lines_.empty()) events.emplace_back(JobOutput{job_, std::exchange(lines_, {})});
  if (done()) events.emplace_back(JobEnded{job_, end_});
}

void ProcessGroup::end_member(size_t member, std::optional<Duration> stop_after) {
  if (!members_[member].partial_line.empty()) output(member, "\n");
  members_[member].ended = true;
  --remaining_;
  if (stop_after) stop_due_ = std::min(stop_due_, current_time() + *stop_after);
}

}  // namespace muster
