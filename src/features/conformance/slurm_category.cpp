#include "features/conformance/slurm_category.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.h"
#include "base/poller.h"
#include "features/conformance/evidence/evidence.h"
#include "features/conformance/slurm_check.h"
#include "run/journal/state_folder.h"
#include "run/plan/check_planner.h"

namespace muster::conformance {

CheckRunner check_slurm_early(const BackendConfig& config, const std::vector<WorkflowSpec>& workflows,
                              const Progress& progress) {
  if (!config.traits().on_slurm()) return {};
  std::vector<CheckRecord> records;
  for (const WorkflowSpec& workflow : workflows) {
    if (!is_check(workflow) || workflow.cohorts[0].workload.command != Strings{"gang"}) continue;
    catch_interrupts();
    records.push_back(check_slurm(config, nodes_of(workflow), pace_for(workflow.cohorts[0]), progress));
    if (interrupt_signal() != 0) throw CouldNotTest(interruption());
    progress("Evidence: " + keep_evidence(records.back()));
  }
  return [records, next = size_t{0}](const Launch&, const std::stop_token&) mutable {
    return records.at(next++);
  };
}

std::string keep_evidence(const CheckRecord& record, std::string folder) {
  if (folder.empty()) {
    std::string stamp = format_time(record.started);
    std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
    folder = fmt::format("{}/conformance/{}-{}", StateFolder::from_environment().path(), stamp, getpid());
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw CouldNotTest("cannot make {}: {}", folder, error.message());
  for (const auto& [name, text] : evidence_files(record))
    write_file(std::filesystem::path(folder) / name, text);
  return folder;
}

}  // namespace muster::conformance
