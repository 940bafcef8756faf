#include "node/agent/pod_verbs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <list>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/tcp.h"
#include "node/agent/test_process.h"

namespace muster {
namespace {

constexpr int kShellPort = 29522;
constexpr Duration kLookAgain = std::chrono::milliseconds(50);
/// The status that says that a workload was never started.
constexpr int kCannotStart = 126;

template <class Verb>
int reporting_errors(std::string_view name, Verb verb) {
  try {
    return verb();
  } catch (const std::runtime_error& error) {
    write_all(STDERR_FILENO, fmt::format("muster-probe {}: {}\n", name, error.what()));
    return kCannotStart;
  }
}

std::string pod_file(const char* folder) {
  return std::string(trim(read_file(fmt::format("{}/{}", folder, kPodFile))));
}

/// One connection between two pods of a job.
struct ShellLine {
  ShellLine(SecureChannel::Role role, const Fd& socket)
      : channel(role, pod_file(kPodSecretFolder), Fd(fcntl(socket.get(), F_DUPFD_CLOEXEC, 3)),
                Fd(fcntl(socket.get(), F_DUPFD_CLOEXEC, 3))) {}

  /// Blocks until something has come. Throws CouldNotTest.
  std::vector<Message> await(const std::string& host, Time limit = Time::max()) {
    while (true) {
      if (std::vector<Message> messages = channel.receive(); !messages.empty()) return messages;
      if (!channel.fault().empty()) throw CouldNotTest("lost {}: {}", host, channel.fault());
      if (current_time() >= limit) throw CouldNotTest(host + " does not answer");
      Poller poller;
      poller.wake_by(limit);
      channel.watch(poller);
      poller.wait();
    }
  }

  SecureChannel channel;
  std::optional<TestProcess> command;
  /// It is the first pod's, and lasts as long as its mpirun.
  bool lifeline = false;
};

void answer(ShellLine& line, const Message& message) {
  if (message.type == MessageType::kHello) {
    line.lifeline = true;
    line.channel.send({find_program("/bin/sh") ? MessageType::kWelcome : MessageType::kRefused});
  } else if (message.type == MessageType::kStart && !line.command) {
    line.command.emplace("", "/bin/sh", ProgramRequest{.words = {"-c", message.text(0)}}, line.channel);
  }
}

int serve_mpi(bool ipv6) {
  const Fd listener = listen_tcp(host_and_port(ipv6 ? "::" : "0.0.0.0", kShellPort));
  catch_interrupts();
  std::list<ShellLine> lines;
  while (interrupt_signal() == 0) {
    Poller poller;
    poller.on_readable(listener.get(), [] {});
    for (ShellLine& line : lines) {
      line.channel.watch(poller);
      if (line.command) line.command->watch(poller);
    }
    poller.wait();
    for (ShellLine& line : lines) {
      for (const Message& message : line.channel.receive()) answer(line, message);
      if (line.command && line.command->report_end()) line.command.reset();
      if (line.lifeline && !line.channel.fault().empty()) return 0;
    }
    lines.remove_if([](const ShellLine& line) { return !line.channel.fault().empty(); });
    if (const Fd socket = accept_tcp(listener.get())) {
      // Anyone can connect, so those that have not proven the secret are bounded.
      const auto idle = [](const ShellLine& line) { return !line.lifeline && !line.command; };
      if (std::ranges::count_if(lines, idle) >= 32) lines.erase(std::ranges::find_if(lines, idle));
      lines.emplace_back(SecureChannel::Role::kCoordinator, socket);
    }
  }
  return 128 + interrupt_signal();
}

/// A pod refuses for as long as it pulls its image, which the operator puts a limit on.
Fd reach_pod(const std::string& host) {
  Time limit = current_time() + std::chrono::minutes(1);
  while (true) {
    try {
      return connect_tcp(host_and_port(host, kShellPort));
    } catch (const CouldNotTest& error) {
      if (contains(error.what(), "refused")) limit = current_time() + std::chrono::minutes(1);
      if (current_time() >= limit) throw;
    }
    std::this_thread::sleep_for(kLookAgain);
  }
}

int lead_mpi(const Strings& hosts, const std::string& slots, Strings words) {
  raise_open_file_limit();
  std::list<ShellLine> lifelines;
  std::string hostfile;
  for (const std::string& host : hosts) {
    hostfile += fmt::format("{} slots={}\n", host, slots);
    if (&host == hosts.data()) continue;
    ShellLine& line = lifelines.emplace_back(SecureChannel::Role::kAgent, reach_pod(host));
    line.channel.send({MessageType::kHello});
    if (line.await(host, current_time() + std::chrono::minutes(1))[0].type != MessageType::kWelcome)
      throw CouldNotTest("the image has no /bin/sh, through which mpirun starts its daemons");
  }
  const std::string path = fmt::format("{}/hostfile", kPodProbeFolder);
  write_file(path, hostfile);
  words.insert(words.begin() + 1, {"--hostfile", path});
  const std::string shell = own_program_path() + " rsh";
  catch_interrupts();
  // The names of Open MPI 4, then of 5. A daemon that detached itself would be ended with its shell.
  Process mpirun({.words = std::move(words),
                  .env = {{"OMPI_MCA_plm_rsh_agent", shell},
                          {"OMPI_MCA_orte_leave_session_attached", "1"},
                          {"PRTE_MCA_plm_ssh_agent", shell},
                          {"PRTE_MCA_prte_leave_session_attached", "1"}},
                  .output = STDOUT_FILENO,
                  .errors = STDOUT_FILENO});
  while (!mpirun.wait(4 * kLookAgain)) {
    if (interrupt_signal() != 0) mpirun.stop();
  }
  const ExitStatus status = *mpirun.wait();
  return status.for_shell();
}

}  // namespace

int run_stage(const Strings& arguments) {
  namespace fs = std::filesystem;
  return reporting_errors("stage", [&] {
    if (arguments.empty() || arguments.size() > 2) throw InvalidInput("usage: stage FOLDER [FILE]");
    const fs::path own = own_program_path();
    const auto how = fs::copy_options::recursive | fs::copy_options::overwrite_existing;
    fs::copy(own, fs::path(arguments[0]) / "muster-probe", how);
    if (const fs::path plugin = own.parent_path() / "muster-probe-cpu"; fs::exists(plugin))
      fs::copy(plugin, fs::path(arguments[0]) / plugin.filename(), how);
    // As a container's first process, it gets only the signals that it catches.
    catch_interrupts();
    while (arguments.size() == 2 && read_file(arguments[1]).empty()) {
      if (interrupt_signal() != 0) throw CouldNotTest("stopped while waiting for the other pods");
      std::this_thread::sleep_for(kLookAgain);
    }
    return 0;
  });
}

int run_mpi(const Strings& arguments) {
  return reporting_errors("mpi", [&] {
    const char* rank = std::getenv("MUSTER_NODE_RANK");
    if (arguments.size() < 2 || rank == nullptr)
      throw InvalidInput("usage, with MUSTER_NODE_RANK set: mpi SLOTS MPIRUN ARGUMENT...");
    const std::string peers = pod_file(kPodPeersFolder);
    if (parse_int(rank) != 0) return serve_mpi(contains(peers, ":"));
    const std::vector<std::string_view> hosts = split(peers, ',');
    return lead_mpi({hosts.begin(), hosts.end()}, arguments[0], {arguments.begin() + 1, arguments.end()});
  });
}

int run_rsh(const Strings& arguments) {
  return reporting_errors("rsh", [&] {
    if (arguments.size() < 2) throw InvalidInput("usage: rsh HOST WORD...");
    ShellLine line(SecureChannel::Role::kAgent, connect_tcp(host_and_port(arguments[0], kShellPort)));
    line.channel.send({MessageType::kStart, {join({arguments.begin() + 1, arguments.end()}, " ")}});
    while (true) {
      for (const Message& message : line.await(arguments[0])) {
        if (message.type == MessageType::kOutput) write_all(STDOUT_FILENO, message.text(1));
        if (message.type == MessageType::kEnded)
          return ExitStatus{static_cast<int>(message.number(1)), static_cast<int>(message.number(2))}
              .for_shell();
      }
    }
  });
}

}  // namespace muster
