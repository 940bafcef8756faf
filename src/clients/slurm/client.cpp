#include "clients/slurm/client.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/logging/log.h"
#include "base/poller.h"
#include "base/text.h"

namespace muster::slurm {

std::string Client::run(const Strings& words) const { return repeat(words, true); }
std::string Client::insist(const Strings& words) const { return repeat(words, false); }

std::string Client::repeat(const Strings& words, bool interruptible) const {
  // Slurm's commands wait for a while themselves, and then say why.
  constexpr Duration kLongestCommand = std::chrono::seconds(60);
  if (!find_program(words[0])) {
    throw CouldNotTest("{} is not in PATH; run muster where Slurm's commands work, as on a login node",
                       words[0]);
  }
  const Time give_up = current_time() + patience_;
  for (bool first = true;; first = false) {
    ProcessResult result = run_process(command(words), kLongestCommand);
    log_debug(fmt::format("slurm: {} {}", join(words, " "), result.status.describe()));
    // Some versions of sinfo and squeue exit with 0 after failing to connect.
    const bool away = result.timed_out || (controller_is_away(result.errors) && result.output.empty());
    if (result.status.ok() && !away) return std::move(result.output);
    const std::string said = result.timed_out ? "no answer" : complaint_in(result.errors + result.output);
    if (!away) throw CouldNotTest("{}: {}", words[0], said.empty() ? result.status.describe() : said);
    if (current_time() >= give_up || (interruptible && interrupt_signal() != 0))
      throw ControllerAway(fmt::format("{}: {}", words[0], said));
    if (first)
      notify(fmt::format("slurmctld does not answer; trying for up to {}", format_duration(patience_)));
    pause_before_retry();
  }
}

std::map<std::string, std::string> Client::config() const {
  if (config_) return *config_;
  const std::string text = run({"scontrol", "show", "config"});
  std::map<std::string, std::string> values;
  for (const std::string_view line : split(text, '\n')) {
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view value = trim(line.substr(equals + 1));
    values.emplace(trim(line.substr(0, equals)), value == "(null)" ? "" : value);
  }
  return config_.emplace(std::move(values));
}

std::string Client::topology(const std::string& name) const {
  Strings words = {"scontrol", "show", "topology"};
  if (!name.empty()) words.push_back(name);
  try {
    std::string text = run(words);
    return contains(text, "SwitchName=") || contains(text, "BlockName=") ? text : "";
  } catch (const ControllerAway&) {
    throw;
  } catch (const CouldNotTest& error) {
    // Without a topology plugin, some releases call the question an error.
    notify(fmt::format("Going on without Slurm's topology: {}", error.what()));
    return "";
  }
}

Strings Client::mpi_plugins() const {
  // Older releases list them as messages on standard error.
  const ProcessResult result = run_process(command({"srun", "--mpi=list"}), std::chrono::seconds(60));
  return parse_mpi_plugins(result.output + result.errors);
}

Strings printed_hosts(std::string_view list) {
  try {
    return expand_hostlist(list);
  } catch (const InvalidInput& error) {
    throw CouldNotTest("Slurm printed what muster cannot read: {}", error.what());
  }
}

Strings parse_mpi_plugins(std::string_view list) {
  Strings plugins;
  for (const std::string_view line : split(list, '\n')) {
    const auto words = split_words(line.substr(line.starts_with("srun:") ? 5 : 0));
    if (words.size() == 1) plugins.emplace_back(words[0]);
  }
  return plugins;
}

void Client::notify(const std::string& message) const {
  if (notify_) notify_(message);
}

ProcessSpec command(Strings words) {
  // These say which cluster is meant, and how its users start MPI.
  const Strings kept = {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_SACK_SOCKET",
                        "SLURM_MPI_TYPE"};
  const Strings prefixes = {"SLURM_", "SLURMD_", "SRUN_", "SINFO_", "SQUEUE_", "SCANCEL_", "PMI_", "PMIX_"};
  ProcessSpec spec{.words = std::move(words)};
  for (const auto& variable : own_environment()) {
    const std::string& name = variable.first;
    const auto leads = [&](const std::string& prefix) { return name.starts_with(prefix); };
    if (std::ranges::any_of(prefixes, leads) && !contains(kept, name) && !name.starts_with("PMIX_MCA_"))
      spec.unset.push_back(name);
  }
  return spec;
}

void pause_before_retry() {
  Poller pause;
  pause.wake_by(current_time() + std::chrono::seconds(1));
  pause.wait();
}

bool controller_is_away(std::string_view errors) {
  const Strings signs = {"Unable to contact slurm controller",      "Socket timed out on send/recv",
                         "Zero Bytes were transmitted or received", "Slurm backup controller in standby mode",
                         "Controller is in standby mode",           "Unexpected missing socket error"};
  // The same words can be about one node's slurmd.
  return !contains(errors, "failed on node") &&
         std::ranges::any_of(signs, [&](const std::string& sign) { return contains(errors, sign); });
}

std::string complaint_in(std::string_view errors) {
  constexpr size_t kMostLines = 3;
  Strings lines;
  for (std::string_view line : split(errors, '\n')) {
    for (const std::string_view prefix : {"salloc: ", "srun: ", "slurmstepd: ", "error: "}) {
      if (line.starts_with(prefix)) line.remove_prefix(prefix.size());
    }
    line = trim(line);
    if (!line.empty() && !contains(lines, line) && lines.size() < kMostLines) lines.emplace_back(line);
  }
  return join(lines, "; ");
}

std::string field_value(std::string_view text) {
  return text == "(null)" || to_lower(text) == "n/a" ? "" : std::string(text);
}

}  // namespace muster::slurm
