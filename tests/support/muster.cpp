#include "support/muster.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/files.h"
#include "formats/doc/parse.h"

namespace muster::test {
namespace {

/// Empty if the process has gone.
std::string process_file(pid_t pid, const char* name) {
  std::string content;
  const Fd file(open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
  while (file && read_some(file.get(), content)) {
  }
  std::ranges::replace(content, '\0', ' ');
  return content;
}

Strings joined(const Strings& program, Strings arguments) {
  arguments.insert(arguments.begin(), program.begin(), program.end());
  return arguments;
}

}  // namespace

Doc Ended::json() const { return parse_json(output, "the output, beside: " + errors); }

Strings Ended::named(const char* list) const {
  Strings lines;
  const Doc report = json();
  for (const Doc& entry : report[list].items()) {
    const std::string device = entry["device"].text();
    lines.push_back(fmt::format("{} {}{}", entry["name"].text(), device.empty() ? "" : device + " ",
                                entry["reason"].text()));
  }
  return lines;
}

void MusterTest::TearDown() {
  eventually([&] { return processes().empty(); });
  for (const Sighting& left : processes()) ADD_FAILURE() << "left running: " << left.command_line;
}

Ended MusterTest::muster(const Strings& arguments, const std::string& input) {
  const ProcessResult result = run_process({.words = joined(program, arguments), .env = env}, 4min, input);
  return {result.status.code + result.status.signal * 1000, result.output, result.errors};
}

Ended MusterTest::certify(Strings arguments) {
  arguments.insert(arguments.begin(), {"certify", "-o", "json"});
  return muster(arguments);
}

pid_t MusterTest::start(Strings arguments) {
  arguments.insert(arguments.end(), {"-o", "json"});
  const auto create = [&](const char* name) {
    return Fd(open(folder.path(name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  };
  const Fd output = create("output");
  const Fd errors = create("errors");
  // The outer shell outlives muster, so that whatever muster leaves behind is not cleared away for it.
  const std::string runner =
      folder.script("runner", R"(export MUSTER_TEST=${0%/*}; echo $$ >"$MUSTER_TEST/pid"; exec "$@")");
  Strings words = {
      "env", "-u", "MUSTER_TEST", "sh", "-c", R"("$@"; echo $? >"$0"; exec sleep 600)", folder.path("status"),
      runner};
  words = joined(words, joined(program, arguments));
  for (const char* stale : {"status", "pid"}) std::filesystem::remove(folder.path(stale));
  background_.emplace(
      ProcessSpec{.words = words, .env = env, .output = output.get(), .errors = errors.get()});
  pid_t pid = 0;
  if (!eventually([&] { return static_cast<bool>(std::ifstream(folder.path("pid")) >> pid); }))
    throw std::runtime_error("muster did not start");
  return pid;
}

Ended MusterTest::finish() {
  int status = -1;
  EXPECT_TRUE(eventually([&] { return static_cast<bool>(std::ifstream(folder.path("status")) >> status); }));
  return {status, read_file(folder.path("output")), read_file(folder.path("errors"))};
}

std::vector<Sighting> MusterTest::processes(const std::string& words) const {
  std::vector<Sighting> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(parse_int(entry.path().filename().string()).value_or(0));
    if (pid == 0 || !contains(process_file(pid, "environ"), "MUSTER_TEST=" + folder.path() + " ")) continue;
    const std::string command_line = process_file(pid, "cmdline");
    if (contains(command_line, words) && process_file(pid, "comm") != "keeper\n")
      found.push_back({pid, command_line});
  }
  return found;
}

pid_t MusterTest::await(const std::string& words, const std::string& variable) const {
  pid_t pid = 0;
  const bool found = eventually([&] {
    for (const Sighting& process : processes(words)) {
      if (pid == 0 && contains(process_file(process.pid, "environ"), variable + " ")) pid = process.pid;
    }
    return pid != 0;
  });
  // Signalling process 0 would hit the whole process group.
  if (!found) throw std::runtime_error("no process ever ran " + words);
  return pid;
}

std::string MusterTest::logs_of(const Ended& ended) {
  std::string logs;
  const Doc report = ended.json();
  for (const Doc& workflow : report["workflows"].items()) {
    for (const Doc& job : workflow["jobs"].items())
      logs += job.has("log") ? read_file(job["log"].text()) : "";
  }
  return logs;
}

}  // namespace muster::test
