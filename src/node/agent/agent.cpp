#include "node/agent/agent.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/tcp.h"
#include "node/agent/rules.h"
#include "node/agent/test_process.h"

namespace muster {
namespace {

class Agent {
 public:
  Agent(SecureChannel& channel, std::string program, Duration silence)
      : channel_(channel), program_(std::move(program)), silence_(silence) {}

  /// Returns after a goodbye, and throws CouldNotTest if the coordinator is lost. The tests end with this
  /// object.
  std::string serve() {
    while (!dismissed_ && interrupt_signal() == 0) {
      Poller poller;
      poller.wake_by(next_ping_);
      channel_.watch(poller);
      for (auto& [job, test] : tests_) test.watch(poller);
      poller.wait();
      for (const Message& message : channel_.receive()) handle(message);
      for (auto next = tests_.begin(); next != tests_.end();) {
        const auto test = next++;
        if (!test->second.report_end()) continue;
        Tests::node_type ended = tests_.extract(test);
        if (ended.mapped().is_waiting()) kept_ = std::move(ended);
      }
      if (kept_ && !kept_.mapped().is_waiting()) kept_ = {};
      if (!dismissed_) keep_in_touch();
    }
    return parting_;
  }

 private:
  using Tests = std::map<std::string, TestProcess>;

  void handle(const Message& message) {
    const auto test = tests_.find(message.text(0));
    if (message.type == MessageType::kWelcome) {
      silence_ = Duration(std::max<int64_t>(message.number(1), 100));
      next_ping_ = current_time();
    } else if (message.type == MessageType::kGoodbye) {
      if (!message.text(0).empty()) throw CouldNotTest(message.text(0));
      parting_ = message.text(1);
      dismissed_ = true;
    } else if (message.type == MessageType::kStart) {
      start(message);
    } else if (message.type == MessageType::kStop && test != tests_.end()) {
      test->second.stop();
    } else if (message.type == MessageType::kRelay && test != tests_.end()) {
      test->second.deliver(message.number(1), message.text(2));
    }
  }

  void start(const Message& message) {
    const std::string& job = message.text(0);
    try {
      ProgramRequest request = read_request(message);
      if (const std::string objection = agent_objection(request); !objection.empty())
        throw CouldNotTest(objection);
      if (tests_.contains(job)) throw CouldNotTest("it already runs this job");
      if (kept_ && kept_.mapped().resume(job, request)) {
        kept_.key() = job;
        tests_.insert(std::move(kept_));
        return;
      }
      // Any test but this one would find the GPUs busy, so it starts once the kept process is gone.
      if (request.words[0] != "counters") kept_ = {};
      tests_.try_emplace(job, job, program_, std::move(request), channel_);
    } catch (const CouldNotTest& error) {
      channel_.send({MessageType::kRefused, {job, error.what()}});
    }
  }

  void keep_in_touch() {
    const Time now = current_time();
    if (!channel_.fault().empty()) throw CouldNotTest("lost the coordinator: " + channel_.fault());
    if (now - channel_.last_heard() > silence_)
      throw CouldNotTest("the coordinator was silent for " + format_duration(silence_));
    if (now < next_ping_) return;
    channel_.send({MessageType::kPing});
    next_ping_ = now + silence_ / 6;
  }

  SecureChannel& channel_;
  std::string program_;
  Tests tests_;
  /// The process of a test that has passed, with its GPU contexts and buffers.
  Tests::node_type kept_;
  Duration silence_;
  std::string parting_;
  Time next_ping_;
  bool dismissed_ = false;
};

/// Byte by byte, since the channel's own bytes may follow.
std::string read_secret(int fd) {
  std::string secret;
  for (char c = 0; secret.size() < 200 && read(fd, &c, 1) == 1 && c != '\n';) secret += c;
  if (secret.size() < 32) throw InvalidInput("the first line of standard input must be the run's secret");
  return secret;
}

}  // namespace

std::string serve_as_agent(const std::string& node, SecureChannel& channel, const std::string& probe,
                           const std::string& greeting, Duration first_silence) {
  channel.send({MessageType::kHello, {std::to_string(kProtocolVersion), node, probe, greeting}});
  return Agent(channel, probe, first_silence).serve();
}

int run_agent(const Strings& arguments) {
  try {
    std::map<std::string, std::string> flags;
    for (size_t i = 0; i + 1 < arguments.size(); i += 2) flags[arguments[i]] = arguments[i + 1];
    if (!flags.contains("--node") ||
        arguments.size() != 2 * (1 + flags.count("--connect") + flags.count("--secret-file"))) {
      throw InvalidInput("usage: muster-probe agent --node NAME [--connect HOST:PORT] [--secret-file FILE]");
    }
    write_all(STDOUT_FILENO, kReadyLine);
    std::string secret = flags.contains("--secret-file")
                             ? read_secret(open_input(flags["--secret-file"]).get())
                             : read_secret(STDIN_FILENO);
    catch_interrupts();
    const Fd socket = flags.contains("--connect") ? connect_tcp(flags["--connect"]) : Fd();
    const auto end_of = [&](int standard) {
      return Fd(fcntl(socket ? socket.get() : standard, F_DUPFD_CLOEXEC, 3));
    };
    SecureChannel channel(SecureChannel::Role::kAgent, std::move(secret), end_of(STDIN_FILENO),
                          end_of(STDOUT_FILENO));
    serve_as_agent(flags["--node"], channel, own_program_path(), "", std::chrono::seconds(60));
    return 0;
  } catch (const std::runtime_error& error) {
    write_all(STDERR_FILENO, fmt::format("muster-probe agent: {}\n", error.what()));
    return dynamic_cast<const InvalidInput*>(&error) != nullptr ? 2 : 3;
  }
}

}  // namespace muster
