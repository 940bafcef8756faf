#include "node/agent/test_process.h"

namespace muster {

TestProcess::TestProcess(std::string job, const std::string& program, ProgramRequest request,
                         SecureChannel& channel)
    : job_(std::move(job)), channel_(channel) {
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

bool TestProcess::report_end() {
  if (!status_ || output_ || link_) return false;
  channel_.send(
      {MessageType::kEnded, {job_, std::to_string(status_->code), std::to_string(status_->signal)}});
  return true;
}

void TestProcess::forward_output() {
  std::string text;
  if (!read_some(output_.get(), text)) output_.close();
  if (!text.empty()) channel_.send({MessageType::kOutput, {job_, std::move(text)}});
}

void TestProcess::forward_messages() {
  if (!read_some(link_.get(), from_test_)) link_.close();
  std::string_view rest = from_test_;
  while (rest.size() >= 8) {
    const size_t length = read_u32(rest.substr(4));
    if (length > kMaxMessageBytes / 2) link_.close();
    if (length > kMaxMessageBytes / 2 || rest.size() - 8 < length) break;
    channel_.send(
        {MessageType::kRelay, {job_, std::to_string(read_u32(rest)), std::string(rest.substr(8, length))}});
    rest.remove_prefix(8 + length);
  }
  from_test_.erase(0, from_test_.size() - rest.size());
}

}  // namespace muster
