#include "clients/slurm/step.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/error.h"

namespace muster::slurm {
namespace {

constexpr std::string_view kReport = "muster-task ";

/// The reports go to standard error, which the script itself cannot reach. The shell outlives a SIGTERM, so
/// that Slurm does not lose track of the script's processes.
std::string with_reports(const std::string& script) {
  return fmt::format(R"(exec 9>&2 2>&1; trap : TERM; said=
report() {{ printf '%s\n' "{}$SLURM_STEP_ID $SLURMD_NODENAME $SLURM_LOCALID $*" >&9; }}
task() {{
{}
}}
report began; task "$@" 9>&-; status=$?; report $status "$said"; exit $status)",
                     kReport, script);
}

/// A list that fits no command line fits a file, and this one leaves nothing behind.
Fd host_file(const Strings& tasks) {
  Fd file(memfd_create("hosts", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), join(tasks, "\n") + "\n"))
    throw_system_error("cannot list a step's nodes");
  return file;
}

}  // namespace

Strings srun_words(const StepSpec& spec, const std::string& nodelist) {
  Strings words = {"srun", "--jobid=" + spec.job, "--overlap", "--nodelist=" + nodelist,
                   fmt::format("--ntasks={}", spec.tasks.size()), "--distribution=arbitrary",
                   "--cpu-bind=none",
                   // The site's defaults must not end the others when one task ends, or one node dies.
                   "--no-kill", "--kill-on-bad-exit=0", "--wait=0", "--export=ALL",
                   spec.input.empty() ? "--input=none" : "--input=all"};
  words.insert(words.end(), spec.flags.begin(), spec.flags.end());
  return words;
}

int gpus_for_step(const std::map<std::string, int>& held, const Strings& nodes) {
  std::optional<int> fewest;
  for (const std::string& node : nodes) {
    const int gpus = held.contains(node) ? held.at(node) : 0;
    fewest = std::min(fewest.value_or(gpus), gpus);
  }
  return fewest.value_or(0);
}

Step::Step(StepSpec spec) : spec_(std::move(spec)), give_up_(current_time() + spec_.patience) { launch(); }

void Step::launch() {
  auto [input, child_input] = make_socket_pair();
  auto [output, child_output] = make_pipe();
  auto [errors, child_errors] = make_pipe();
  const Fd hosts = host_file(spec_.tasks);
  ProcessSpec srun = command(srun_words(spec_, "/dev/fd/3"));
  srun.extra = hosts.get();
  srun.words.insert(srun.words.end(), {"/bin/sh", "-c", with_reports(spec_.script), "muster"});
  srun.words.insert(srun.words.end(), spec_.arguments.begin(), spec_.arguments.end());
  srun.env = spec_.env;
  srun.input = child_input.get();
  srun.output = child_output.get();
  srun.errors = child_errors.get();
  // Tasks that notice this process's death get a moment to clear up: srun would kill them outright.
  if (!spec_.input.empty()) srun.linger = std::chrono::seconds(2);
  srun_.emplace(srun);
  input_ = std::move(input);
  output_pipe_ = std::move(output);
  error_pipe_ = std::move(errors);
  for (const Fd* end : {&input_, &output_pipe_, &error_pipe_}) set_nonblocking(end->get());
  unsent_ = spec_.input;
  errors_.clear();
  last_progress_ = current_time();
  relaunch_at_ = Time::max();
}

void Step::watch(Poller& poller) {
  if (status_) return;
  if (current_time() >= relaunch_at_) launch();
  if (!srun_) return poller.wake_by(relaunch_at_);
  if (current_time() >= kill_at_) {
    srun_->stop();
  } else {
    poller.wake_by(kill_at_);
  }
  if (unsent_.empty()) input_.close();
  poller.on_writable(all_begun() ? input_.get() : -1, [this] {
    const size_t before = unsent_.size();
    const bool open = write_some(input_.get(), unsent_);
    if (unsent_.size() < before) last_progress_ = current_time();
    if (!open) unsent_ = {};
  });
  poller.on_readable(output_pipe_.get(), [this] {
    if (!read_some(output_pipe_.get(), output_)) output_pipe_.close();
  });
  poller.on_readable(error_pipe_.get(), [this] { read_errors(); });
  poller.on_readable(srun_->exit_fd(), [this] { finish(); });
}

bool Step::read_errors() {
  if (!read_some(error_pipe_.get(), partial_line_)) error_pipe_.close();
  const size_t whole = partial_line_.rfind('\n') + 1;
  for (const std::string_view line : split(std::string_view(partial_line_).substr(0, whole), '\n'))
    take_line(line);
  partial_line_.erase(0, whole);
  return static_cast<bool>(error_pipe_);
}

void Step::take_line(std::string_view line) {
  constexpr size_t kMostKept = 256 * 1024;
  const auto words = split_words(line);
  if (!line.starts_with(kReport) || words.size() < 5) {
    if (!words.empty() && errors_.size() < kMostKept) errors_.append(line) += '\n';
    return;
  }
  id_ = fmt::format("{}.{}", spec_.job, words[1]);
  TaskReport& report = reports_.emplace_back(TaskReport{
      .node = std::string(words[2]), .index = static_cast<size_t>(parse_int(words[3]).value_or(0))});
  if (const auto status = parse_int(words[4])) report.status = static_cast<int>(*status);
  if (words.size() > 5) report.said = trim(line.substr(words[5].data() - line.data()));
  if (report.status) return;
  begun_.insert(report.node);
  last_progress_ = current_time();
}

void Step::finish() {
  const ExitStatus status = srun_->wait().value();
  // Every process that could write is gone, so these end.
  while (output_pipe_ && read_some(output_pipe_.get(), output_)) {
  }
  while (error_pipe_ && read_errors()) {
  }
  srun_.reset();
  if (id_.empty() && kill_at_ == Time::max() && controller_is_away(errors_) && current_time() < give_up_) {
    relaunch_at_ = current_time() + std::chrono::seconds(1);
  } else {
    status_ = status;
  }
}

std::map<std::string, std::string> Step::failed_launches() const {
  std::map<std::string, std::string> failures = failed_launches_in(errors_);
  std::erase_if(failures, [&](const auto& failure) { return has_begun_on(failure.first); });
  return failures;
}

std::map<std::string, std::string> failed_launches_in(std::string_view errors) {
  constexpr std::string_view kRefusal = " failed on node ";
  constexpr std::string_view kError = "srun: error: ";
  std::map<std::string, std::string> refused;
  std::map<std::string, std::string> exited;
  for (std::string_view line : split(errors, '\n')) {
    if (const size_t at = line.find(kRefusal); at != std::string_view::npos) {
      // "Task launch for StepId=7.0 failed on node n3: Communication connection failure"
      line.remove_prefix(at + kRefusal.size());
      if (const size_t colon = line.find(": "); colon != std::string_view::npos)
        refused.emplace(line.substr(0, colon), line.substr(colon + 2));
    } else if (line.starts_with(kError) && contains(line, ": task") && contains(line, ": Exited with")) {
      // "srun: error: n[3-4]: tasks 2-3: Exited with exit code 1", as after a container that would not start
      line.remove_prefix(kError.size());
      for (std::string& node : printed_hosts(line.substr(0, line.find(": task"))))
        exited.emplace(std::move(node), complaint_in(errors));
    }
  }
  // After a refusal srun ends the other tasks itself.
  return refused.empty() ? exited : refused;
}

void Step::stop() {
  if (status_ || kill_at_ != Time::max()) return;
  kill_at_ = current_time();
  if (!srun_) status_ = ExitStatus{.code = 1};
  if (id_.empty()) return;
  try {
    scancel_.emplace(command({"scancel", "--signal=TERM", id_}));
    kill_at_ += std::chrono::seconds(5);
  } catch (const CouldNotTest& error) {
    errors_.append(error.what()) += '\n';
  }
}

}  // namespace muster::slurm
