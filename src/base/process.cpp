#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cassert>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/keeper.h"
#include "base/poller.h"

namespace muster {
namespace {

Strings merged_environment(const ProcessSpec& spec) {
  Environment inherited = own_environment();
  for (const std::string& name : spec.unset) inherited.erase(name);
  Environment all = spec.env;
  all.merge(inherited);
  Strings entries;
  for (const auto& [name, value] : all) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<int> receive_int(int fd) {
  int value = 0;
  ssize_t got = 0;
  do {
    got = recv(fd, &value, sizeof value, MSG_WAITALL);
  } while (got < 0 && errno == EINTR);
  return got == sizeof value ? std::optional(value) : std::nullopt;
}

int reap_keeper(pid_t keeper) {
  int status = 0;
  while (waitpid(keeper, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

Environment own_environment() {
  Environment env;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const size_t equals = text.find('='); equals != std::string_view::npos)
      env.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return env;
}

std::string ExitStatus::describe() const {
  if (signal != 0) return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
  return fmt::format("exited with status {}", code);
}

Process::Process(const ProcessSpec& spec) : grace_(spec.linger + spec.grace) {
  assert(!spec.words.empty());
  const std::string& name = spec.words[0];
  const auto program = contains(name, "/") ? name : find_program(name);
  if (!program) throw CouldNotTest("cannot run {}: it is not in PATH", name);
  Strings words = spec.words;
  Strings variables = merged_environment(spec);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);
  const Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
  const auto or_null = [&](int fd) { return fd < 0 ? null.get() : fd; };
  auto [ours, theirs] = make_socket_pair();

  keeper_ = fork();
  if (keeper_ < 0) throw_system_error("cannot run " + name);
  if (keeper_ == 0) {
    run_keeper({.program = program->c_str(),
                .arguments = arguments.data(),
                .environment = environment.data(),
                .descriptors = {or_null(spec.input), or_null(spec.output), or_null(spec.errors), spec.extra},
                .lifeline = theirs.get(),
                .linger_ms = static_cast<int>(spec.linger.count()),
                .grace_ms = static_cast<int>(spec.grace.count())});
  }
  theirs.close();
  lifeline_ = std::move(ours);
  if (const int code = receive_int(lifeline_.get()).value_or(ECHILD); code != 0) {
    reap_keeper(keeper_);
    throw CouldNotTest("cannot run {}: {}", name, std::strerror(code));
  }
}

Process::~Process() {
  stop();
  // A process stuck in a driver cannot be killed; its keeper goes on trying after we leave.
  wait(grace_ + std::chrono::seconds(5));
}

std::optional<ExitStatus> Process::wait(Duration patience) {
  const Time limit = current_time() + patience;
  while (!status_) {
    pollfd ended{.fd = lifeline_.get(), .events = POLLIN};
    if (poll(&ended, 1, milliseconds_until(limit)) > 0) {
      const auto reported = receive_int(lifeline_.get());
      // A keeper that was killed took the child with it, so its own status stands for the child's.
      const int status = reported.value_or(reap_keeper(keeper_));
      status_ = WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                                    : ExitStatus{.code = WEXITSTATUS(status)};
    } else if (current_time() >= limit) {
      break;
    }
  }
  return status_;
}

void Process::stop() { shutdown(lifeline_.get(), SHUT_WR); }

std::optional<std::string> find_program(const std::string& name) {
  const auto runnable = [](const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
  };
  if (contains(name, "/")) return runnable(name) ? std::optional(name) : std::nullopt;
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "/usr/bin:/bin", ':')) {
    std::string candidate = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    if (runnable(candidate)) return candidate;
  }
  return std::nullopt;
}

ProcessResult run_process(ProcessSpec spec, Duration timeout, std::string input) {
  auto [feed, child_input] = make_socket_pair();
  auto [output, child_output] = make_pipe();
  auto [errors, child_errors] = make_pipe();
  spec.input = child_input.get();
  spec.output = child_output.get();
  spec.errors = child_errors.get();
  Process process(spec);
  for (Fd* end : {&child_input, &child_output, &child_errors}) end->close();
  set_nonblocking(feed.get());

  ProcessResult result;
  const Time limit = current_time() + timeout;
  while ((output || errors) && current_time() < limit) {
    if (input.empty()) feed.close();
    std::array<pollfd, 3> watched = {{{.fd = feed.get(), .events = POLLOUT},
                                      {.fd = output.get(), .events = POLLIN},
                                      {.fd = errors.get(), .events = POLLIN}}};
    poll(watched.data(), watched.size(), milliseconds_until(limit));
    if (watched[0].revents != 0 && !write_some(feed.get(), input)) input.clear();
    if (watched[1].revents != 0 && !read_some(output.get(), result.output)) output.close();
    if (watched[2].revents != 0 && !read_some(errors.get(), result.errors)) errors.close();
  }
  result.timed_out = !process.wait(limit - current_time());
  process.stop();
  result.status = process.wait(spec.grace + std::chrono::seconds(5)).value_or(ExitStatus{.signal = SIGKILL});
  return result;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

}  // namespace muster
