#include "backends/common/process_jobs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "node/agent/guard.h"

namespace muster {

class ProcessJobs::Member {
 public:
  Member(const MemberSpec& spec, ProcessGroup& gang, size_t index)
      : gang_(gang), index_(index), guarded_(spec.guarded.has_value()), began_(!guarded_) {
    auto [output, child_output] = make_pipe();
    auto [input, child_input] = guarded_ ? make_socket_pair() : std::pair<Fd, Fd>();
    process_.emplace(ProcessSpec{.words = spec.words,
                                 .env = spec.env,
                                 .input = child_input.get(),
                                 .output = child_output.get(),
                                 .errors = child_output.get()});
    output_ = std::move(output);
    input_ = std::move(input);
    set_nonblocking(output_.get());
    if (!guarded_) return;
    set_nonblocking(input_.get());
    unsent_ = encode(start_message("", *spec.guarded));
  }

  void watch(Poller& poller) {
    if (gang_.has_ended(index_)) return;
    const Time now = current_time();
    if (now >= kill_at_) process_->stop();
    if (now < kill_at_) poller.wake_by(kill_at_);
    if (input_ && now >= next_heartbeat_) {
      unsent_ += '\n';
      next_heartbeat_ = now + kGuardHeartbeat;
    }
    if (input_) poller.wake_by(next_heartbeat_);
    if (!unsent_.empty()) {
      poller.on_writable(input_.get(), [this] {
        if (!write_some(input_.get(), unsent_)) input_.close();
      });
    }
    poller.on_readable(output_.get(), [this] { read_output(); });
    poller.on_readable(process_->exit_fd(), [this] { finish(); });
  }

  /// A guard is asked first, as only its own exit shows that nothing is left on the far side.
  void stop() {
    input_.close();
    kill_at_ = current_time() + (guarded_ && began_ ? std::chrono::seconds(15) : Duration::zero());
  }

  bool unconfirmed() const { return unconfirmed_; }

 private:
  /// False when there was nothing to read.
  bool read_output() {
    constexpr size_t kLongestPreamble = 65536;
    std::string text;
    if (!read_some(output_.get(), text)) output_.close();
    if (began_) {
      gang_.output(index_, text);
      return !text.empty();
    }
    preamble_ += text;
    if (const size_t ready = preamble_.find(kReadyLine); ready != std::string::npos) {
      began_ = true;
      gang_.output(index_, std::string_view(preamble_).substr(ready + kReadyLine.size()));
    } else if (preamble_.size() > kLongestPreamble) {
      preamble_.erase(0, preamble_.size() - kLongestPreamble);
    }
    return !text.empty();
  }

  void finish() {
    ExitStatus status = process_->wait().value();
    // Every process that could write is gone, so this ends.
    while (output_ && read_output()) {
    }
    if (!began_) {
      const std::string_view said = trim(preamble_);
      gang_.not_launched(index_, said.empty() ? "the launch " + status.describe()
                                              : std::string(said.substr(said.rfind('\n') + 1)));
      return;
    }
    unconfirmed_ = guarded_ && current_time() >= kill_at_;
    if (guarded_ && status.signal == 0) status = status_from_shell(status.code);
    gang_.exited(index_, status);
  }

  ProcessGroup& gang_;
  size_t index_;
  bool guarded_;
  bool began_;
  bool unconfirmed_ = false;
  Fd input_;
  Fd output_;
  std::string unsent_;
  std::string preamble_;
  Time next_heartbeat_;
  Time kill_at_ = Time::max();
  std::optional<Process> process_;
};

ProcessJobs::ProcessJobs() = default;
ProcessJobs::~ProcessJobs() = default;

void ProcessJobs::start(const std::string& job, const std::vector<MemberSpec>& members) {
  const Strings nodes = each_of(members, &MemberSpec::node);
  Running& running = jobs_.emplace(job, Running{ProcessGroup(job, nodes)}).first->second;
  for (size_t i = 0; i < members.size(); ++i) {
    try {
      running.members.push_back(std::make_unique<Member>(members[i], running.gang, i));
    } catch (const CouldNotTest& error) {
      running.gang.not_launched(i, error.what());
    }
  }
}

void ProcessJobs::stop(const std::string& job) {
  if (const auto running = jobs_.find(job); running != jobs_.end()) running->second.gang.request_stop();
}

void ProcessJobs::watch(Poller& poller) {
  for (auto& [job, running] : jobs_) {
    const bool stopping = running.gang.begin_stop();
    poller.wake_by(running.gang.done() ? Time() : running.gang.stop_due());
    for (const auto& member : running.members) {
      if (stopping) member->stop();
      member->watch(poller);
    }
  }
}

void ProcessJobs::collect(std::vector<Event>& events) {
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    auto& [gang, members] = job->second;
    gang.report(events);
    if (gang.done() && std::ranges::any_of(members, &Member::unconfirmed)) {
      unconfirmed_.push_back(fmt::format(
          "job {} did not confirm its end; its processes stop within a minute of losing muster", job->first));
    }
    job = gang.done() ? jobs_.erase(job) : std::next(job);
  }
}

Strings ProcessJobs::close() {
  jobs_.clear();
  return std::move(unconfirmed_);
}

}  // namespace muster
