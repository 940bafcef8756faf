// muster-preflight: the check as a pod runs it. pod_contract.h is its contract.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.h"
#include "base/poller.h"
#include "base/version.h"
#include "features/preflight/map_file.h"
#include "features/preflight/nvsentinel_gang.h"

namespace muster::preflight {
namespace {

constexpr std::string_view kUsage =
    R"(usage: muster-preflight               checks this pod's gang; variables say how
       muster-preflight stage DIR     copies this program and the probe into DIR
       muster-preflight install DIR   also copies what reports to NVSentinel

It reads the gang's map from $MUSTER_GROUP_MAP, or runs as a check container of NVSentinel's.
)";

/// The word with which the program starts the process that does the work.
constexpr const char* kWorker = "worker";
constexpr const char* kEventSender = "muster-health-event";

void say(const std::string& line) {
  write_all(STDERR_FILENO, fmt::format("muster-preflight: {}\n", printable(line)));
}

int copy_programs(const std::filesystem::path& folder, Strings names) {
  namespace fs = std::filesystem;
  const fs::path program = own_program_path();
  try {
    fs::create_directories(folder);
    fs::copy(program, folder / kPreflightProgram, fs::copy_options::overwrite_existing);
    names.insert(names.end(), {"muster-probe", "muster-probe-cpu"});
    for (const std::string& name : names)
      fs::copy(program.parent_path() / name, folder / name,
               fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  } catch (const fs::filesystem_error& error) {
    say(error.what());
    return 3;
  }
  return 0;
}

class PodCheck {
 public:
  /// The check runs in a process of its own, so that even its being killed for memory ends in a verdict.
  int supervise() {
    return guarded([&] {
      catch_interrupts();
      Process worker(
          {.words = {own_program_path(), kWorker}, .output = STDOUT_FILENO, .errors = STDERR_FILENO});
      std::optional<ExitStatus> status;
      while (!(status = worker.wait(std::chrono::milliseconds(100)))) {
        if (interrupt_signal() != 0) worker.stop();
      }
      if (status->signal != 0 || status->code > 3) throw CouldNotTest("the check " + status->describe());
      return status->code;
    });
  }

  int work() {
    return guarded([&] {
      if (!env_[variables::kMap].empty()) return meet(MapFile(env_, settings_));
      if (under_nvsentinel()) return meet(NvsentinelGang(env_, settings_));
      throw InvalidInput("{} is not set; see --help", variables::kMap);
    });
  }

 private:
  bool under_nvsentinel() { return env_[variables::kMap].empty() && !env_["NODE_NAME"].empty(); }

  void read_settings() {
    if (under_nvsentinel() && env_["PROCESSING_STRATEGY"].starts_with("STORE_"))
      settings_.mode = PreflightMode::kObserve;
    if (const auto seconds = parse_int(env_["GANG_TIMEOUT_SECONDS"]); under_nvsentinel() && seconds > 0)
      settings_.peer_timeout = std::chrono::seconds(std::min<int64_t>(*seconds, 1'000'000));
    apply_variables(env_, settings_);
  }

  template <class Work>
  int guarded(const Work& work) {
    try {
      read_settings();
      return work();
    } catch (const std::exception& error) {
      const PreflightResult result = result_of(error, settings_);
      publish(result);
      return exit_status_of(result.summary);
    }
  }

  template <class Source>
  int meet(Source gang) {
    return attend({.meeting = [&]() -> const Meeting& { return gang.meeting(); },
                   .publish = [&](const PreflightResult& result, bool /*whole*/) { publish(result); },
                   .say = say},
                  settings_);
  }

  void publish(const PreflightResult& result) {
    write_all(STDOUT_FILENO, result_as_text(result, false));
    std::string path = env_[variables::kTerminationLog];
    if (path.empty()) path = "/dev/termination-log";
    try {
      // Outside a pod there is no such file, and none is made under /dev.
      if (!path.starts_with("/dev/") || std::filesystem::exists(path))
        write_file(path, write_summary(result.summary));
    } catch (const std::exception& error) {
      say(fmt::format("warning: {}", error.what()));
    }
    if (under_nvsentinel() && !env_["PLATFORM_CONNECTOR_SOCKET"].empty()) tell_nvsentinel(result.summary);
  }

  /// gRPC is as large as all the rest, so it is in a program of its own, which only this mode needs.
  void tell_nvsentinel(PreflightSummary summary) {
    std::erase_if(summary.findings, [&](const Finding& one) { return one.name != env_["NODE_NAME"]; });
    std::erase_if(summary.untested, [&](const Untested& one) { return one.name != env_["NODE_NAME"]; });
    const auto sender = std::filesystem::path(own_program_path()).replace_filename(kEventSender);
    try {
      const ProcessResult sent =
          run_process({.words = {sender, write_summary(summary)}}, std::chrono::seconds(30));
      if (!sent.status.ok()) throw CouldNotTest(std::string(trim(sent.errors)));
    } catch (const std::exception& error) {
      say(fmt::format("warning: NVSentinel was not told: {}", error.what()));
    }
  }

  Environment env_ = own_environment();
  PreflightSettings settings_;
};

}  // namespace
}  // namespace muster::preflight

int main(int argc, char** argv) {
  using namespace muster;
  using namespace muster::preflight;
  const Strings words(argv + 1, argv + argc);
  if (words.empty()) return PodCheck().supervise();
  if (words == Strings{kWorker}) return PodCheck().work();
  if (words.size() == 2 && words[0] == "stage") return copy_programs(words[1], {});
  if (words.size() == 2 && words[0] == "install") return copy_programs(words[1], {kEventSender});
  if (words == Strings{"--version"})
    return write_all(STDOUT_FILENO, fmt::format("muster-preflight {}\n", version())) ? 0 : 3;
  const bool asked = words == Strings{"--help"} || words == Strings{"-h"};
  write_all(asked ? STDOUT_FILENO : STDERR_FILENO, kUsage);
  return asked ? 0 : 2;
}
