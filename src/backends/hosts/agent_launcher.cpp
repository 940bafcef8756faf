#include "backends/hosts/agent_launcher.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <cerrno>

namespace muster {
namespace {

void keep_last_bytes(std::string& text, size_t count) {
  text.erase(0, text.size() - std::min(text.size(), count));
}

}  // namespace

AgentLauncher::AgentLauncher(std::string node, const LauncherSpec& spec, Session& session)
    : node_(std::move(node)), session_(session), upload_(spec.upload), dials_(spec.dials) {
  auto [socket, child_socket] = make_socket_pair();
  auto [errors, child_errors] = make_pipe();
  process_.emplace(ProcessSpec{.words = spec.words,
                               .input = child_socket.get(),
                               .output = child_socket.get(),
                               .errors = child_errors.get()});
  socket_ = std::move(socket);
  errors_ = std::move(errors);
  set_nonblocking(socket_.get());
  set_nonblocking(errors_.get());
  session_.expect(node_);
}

void AgentLauncher::watch(Poller& poller) {
  if (status_) return;
  if (!upload_.empty()) poller.on_writable(socket_.get(), [this] { send_upload(); });
  poller.on_readable(socket_.get(), [this] { await_ready_line(); });
  poller.on_readable(errors_.get(), [this] { read_errors(); });
  poller.on_readable(process_->exit_fd(), [this] { finish(); });
}

void AgentLauncher::send_upload() {
  const size_t before = upload_.size();
  const bool open = write_some(socket_.get(), upload_);
  if (upload_.size() < before) last_progress_ = current_time();
  if (!open) upload_ = {};
}

void AgentLauncher::await_ready_line() {
  if (!read_some(socket_.get(), output_)) socket_.close();
  if (!socket_ || !contains(output_, kReadyLine)) return keep_last_bytes(output_, kReadyLine.size());
  write_all(socket_.get(), session_.secret() + "\n");
  if (!dials_) session_.attach(std::move(socket_));
  socket_.close();
}

bool AgentLauncher::read_errors() {
  const size_t before = error_text_.size();
  if (!read_some(errors_.get(), error_text_)) errors_.close();
  const bool grew = error_text_.size() > before;
  keep_last_bytes(error_text_, 1000);
  return grew;
}

void AgentLauncher::finish() {
  status_ = process_->wait();
  while (errors_ && read_errors()) {
  }
  const std::string_view said = trim(error_text_);
  const std::string cause =
      said.empty() ? "it " + status_->describe() : std::string(trim(said.substr(said.rfind('\n') + 1)));
  session_.lose(
      node_, fmt::format("its agent {}: {}", session_.is_ready(node_) ? "was lost" : "did not start", cause));
}

}  // namespace muster
