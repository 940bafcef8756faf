#include "node/agent/test_process.h"

#include "base/probe_tests.h"

namespace muster {
namespace {

constexpr const char* kRank = "MUSTER_NODE_RANK";
constexpr const char* kCount = "MUSTER_NODE_COUNT";
/// After that, what the child last saw of other users of its GPUs is too old.
constexpr Duration kLongestWait = std::chrono::seconds(10);

ProgramRequest without_place(ProgramRequest request) {
  request.env.erase(kRank);
  request.env.erase(kCount);
  return request;
}

}  // namespace

TestProcess::TestProcess(std::string job, const std::string& program, ProgramRequest request,
                         SecureChannel& channel)
    : job_(std::move(job)), request_(without_place(request)), channel_(channel) {
  auto [output, child_output] = make_pipe();
  auto [link, child_link] = make_socket_pair();
  request.words.insert(request.words.begin(), program);
  request.env["MUSTER_LINK_FD"] = "3";
  process_.emplace(ProcessSpec{.words = std::move(request.words),
                               .env = std::move(request.env),
                               .output = child_output.get(),
                               .errors = child_output.get(),
                               .extra = child_link.get(),
                               .grace = std::chrono::seconds(2)});
  output_ = std::move(output);
  link_ = std::move(link);
  set_nonblocking(output_.get());
  set_nonblocking(link_.get());
}

void TestProcess::watch(Poller& poller) {
  constexpr size_t kMostBacklog = size_t{4} << 20;
  // A slow coordinator makes the test wait, and does not make the agent grow.
  if (channel_.backlog() < kMostBacklog) {
    poller.on_readable(output_.get(), [this] { forward_output(); });
    poller.on_readable(link_.get(), [this] { forward_messages(); });
  }
  if (!to_test_.empty()) {
    poller.on_writable(link_.get(), [this] {
      if (!write_some(link_.get(), to_test_)) to_test_.clear();
    });
  }
  if (!status_) poller.on_readable(process_->exit_fd(), [this] { status_ = process_->wait(); });
}

void TestProcess::deliver(size_t source, std::string_view payload) {
  if (!link_) return;
  append_u32(to_test_, source);
  append_u32(to_test_, payload.size());
  to_test_ += payload;
}

void TestProcess::stop() {
  stopped_ = true;
  process_->stop();
}

bool TestProcess::report_end() {
  if (waiting_since_ && !stopped_) {
    // The child printed its last line before it said that it waits.
    while (output_ && forward_output()) {
    }
  } else if (!status_ || output_ || link_) {
    return false;
  }
  const ExitStatus status = waiting_since_ ? ExitStatus() : *status_;
  channel_.send({MessageType::kEnded, {job_, std::to_string(status.code), std::to_string(status.signal)}});
  return true;
}

bool TestProcess::is_waiting() {
  return waiting_since_ && current_time() < *waiting_since_ + kLongestWait && !process_->wait();
}

bool TestProcess::resume(const std::string& job, const ProgramRequest& request) {
  const auto number = [&](const char* name) {
    const auto found = request.env.find(name);
    return found == request.env.end() ? -1 : parse_int(found->second).value_or(-1);
  };
  const int64_t rank = number(kRank);
  const int64_t count = number(kCount);
  if (!is_waiting() || request.words != request_.words || without_place(request).env != request_.env ||
      rank < 0 || rank >= count)
    return false;
  job_ = job;
  waiting_since_.reset();
  std::string seat;
  append_u32(seat, rank);
  append_u32(seat, count);
  deliver(kAgentPeer, seat);
  return true;
}

bool TestProcess::forward_output() {
  std::string text;
  if (!read_some(output_.get(), text)) output_.close();
  if (text.empty()) return false;
  channel_.send({MessageType::kOutput, {job_, std::move(text)}});
  return true;
}

void TestProcess::forward_messages() {
  if (!read_some(link_.get(), from_test_)) link_.close();
  std::string_view rest = from_test_;
  while (rest.size() >= 8) {
    const size_t length = read_u32(rest.substr(4));
    if (length > kMaxMessageBytes / 2) link_.close();
    if (length > kMaxMessageBytes / 2 || rest.size() - 8 < length) break;
    if (const uint32_t peer = read_u32(rest); peer == kAgentPeer) {
      waiting_since_ = current_time();
    } else {
      channel_.send({MessageType::kRelay, {job_, std::to_string(peer), std::string(rest.substr(8, length))}});
    }
    rest.remove_prefix(8 + length);
  }
  from_test_.erase(0, from_test_.size() - rest.size());
}

}  // namespace muster
