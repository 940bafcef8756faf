#include "node/probe/system/group.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace muster::test {
namespace {

struct Member {
  std::unique_ptr<Process> process;
  Fd link;
  std::string unread;
};

/// Passes on whole messages, with the source in place of the destination.
void relay(std::vector<Member>& members) {
  std::vector<pollfd> waits;
  waits.reserve(members.size());
  for (const Member& member : members) waits.push_back({.fd = member.link.get(), .events = POLLIN});
  poll(waits.data(), waits.size(), 5);
  for (uint32_t source = 0; source < members.size(); ++source) {
    Member& member = members[source];
    if (waits[source].revents != 0 && !read_some(member.link.get(), member.unread)) member.link.close();
    std::array<uint32_t, 2> header{};
    while (member.unread.size() >= sizeof header) {
      std::memcpy(header.data(), member.unread.data(), sizeof header);
      const size_t size = sizeof header + header[1];
      if (member.unread.size() < size) break;
      std::memcpy(member.unread.data(), &source, sizeof source);
      write_all(members.at(header[0]).link.get(), member.unread.substr(0, size));
      member.unread.erase(0, size);
    }
  }
}

Member start_member(const GroupSpec& spec, int node, const std::string& endpoint, const std::string& log) {
  const Fd output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const std::string command =
      spec.other_commands.contains(node) ? spec.other_commands.at(node) : spec.command;
  Member member;
  if (command.empty()) return member;
  ProcessSpec process{.words = {spec.program.empty() ? build_path("muster-probe") : spec.program},
                      .env = spec.env,
                      .output = output.get(),
                      .errors = output.get()};
  for (const std::string_view word : split_words(command)) process.words.emplace_back(word);
  process.env.insert({{"MUSTER_NODE", fmt::format("n{}", node)},
                      {"MUSTER_NODE_RANK", std::to_string(node)},
                      {"MUSTER_NODE_COUNT", std::to_string(spec.nodes)},
                      {"MUSTER_RENDEZVOUS", spec.relayed ? "" : endpoint},
                      {"GLOO_SOCKET_IFNAME", "lo"}});
  Fd theirs;
  if (spec.relayed) {
    std::tie(member.link, theirs) = make_socket_pair();
    process.extra = theirs.get();
    process.env["MUSTER_LINK_FD"] = "3";
  }
  member.process = std::make_unique<Process>(process);
  return member;
}

}  // namespace

std::string free_endpoint() {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(probe.get(), generic, size) != 0 || getsockname(probe.get(), generic, &size) != 0)
    throw_system_error("no port");
  return fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
}

GroupRun run_group(const GroupSpec& spec) {
  const TempDir folder;
  const std::string endpoint = free_endpoint();
  std::vector<Member> members(spec.nodes);
  for (int node = 0; node < spec.nodes; ++node) {
    members[node] = start_member(spec, node, endpoint, folder.path(std::to_string(node)));
  }
  const Time deadline = current_time() + std::chrono::minutes(2);
  for (int node = 0; node < spec.nodes; ++node) {
    Process* process = node == spec.hung_node ? nullptr : members[node].process.get();
    while (process != nullptr && !process->wait() && current_time() < deadline) relay(members);
  }

  GroupRun run;
  for (int node = 0; node < spec.nodes; ++node) {
    std::optional<ExitStatus> status;
    if (Process* process = members[node].process.get()) {
      process->stop();
      status = process->wait(std::chrono::seconds(30));
    }
    run.statuses.push_back(!status ? -1 : status->signal == 0 ? status->code : 128 + status->signal);
    run.output += read_file(folder.path(std::to_string(node)));
  }
  return run;
}

std::vector<Record> GroupRun::records(std::string_view kind) const {
  std::vector<Record> found;
  for (const std::string_view line : split(output, '\n')) {
    if (!line.starts_with(fmt::format("# muster {} ", kind))) continue;
    Record& record = found.emplace_back();
    for (const std::string_view word : split_words(line)) {
      const auto sides = split(word, '=');
      if (sides.size() == 2) record.emplace(sides[0], sides[1]);
    }
  }
  return found;
}

Strings GroupRun::errors() const {
  Strings found;
  for (Record& record : records("error")) {
    record.emplace("device", "-");
    found.push_back(fmt::format("{} {} {}", record["node"], record["device"], record["class"]));
  }
  std::ranges::sort(found);
  return found;
}

std::map<std::string, std::vector<double>> GroupRun::figures(std::string_view metric) const {
  std::map<std::string, std::vector<double>> found;
  for (Record& record : records("figure")) {
    if (record["metric"] == metric) found[record["device"]].push_back(parse_double(record["value"]).value());
  }
  return found;
}

std::vector<Strings> GroupRun::rows() const {
  std::vector<Strings> found;
  for (const std::string_view line : split(output, '\n')) {
    const auto words = split_words(line);
    if (!words.empty() && parse_int(words[0])) found.emplace_back(words.begin(), words.end());
  }
  return found;
}

}  // namespace muster::test
