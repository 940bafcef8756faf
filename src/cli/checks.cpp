#include "cli/checks.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.h"
#include "base/poller.h"
#include "cli/output.h"
#include "features/conformance/category.h"
#include "features/conformance/evidence/evidence.h"
#include "features/conformance/slurm_check.h"
#include "run/journal/state_folder.h"
#include "run/plan/check_planner.h"

namespace muster::cli {

std::unique_ptr<Backend> prepare_checks(std::unique_ptr<Backend> backend, const BackendConfig& config,
                                        const std::vector<WorkflowSpec>& workflows,
                                        const Arguments& arguments) {
  if (config.name != "slurm") return conformance::with_checks(std::move(backend));
  const conformance::Progress progress = check_progress(arguments);
  std::vector<conformance::CheckRecord> records;
  for (const WorkflowSpec& workflow : workflows) {
    if (!is_check(workflow) || workflow.cohorts[0].workload.command != Strings{"gang"}) continue;
    catch_interrupts();
    records.push_back(conformance::check_slurm(config, nodes_of(workflow),
                                               conformance::pace_for(workflow.cohorts[0]), progress));
    if (interrupt_signal() != 0) throw CouldNotTest(conformance::interruption());
    progress("Evidence: " + keep_evidence(records.back()));
  }
  return conformance::with_checks(std::move(backend),
                                  [records, next = size_t{0}](const Launch&, const std::stop_token&) mutable {
                                    return records.at(next++);
                                  });
}

conformance::Progress check_progress(const Arguments& arguments) {
  return [quiet = arguments.has("--quiet")](const std::string& line) {
    if (!quiet) print_notice("", line);
  };
}

std::string keep_evidence(const conformance::CheckRecord& record, std::string folder) {
  if (folder.empty()) {
    std::string stamp = format_time(record.started);
    std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
    folder = fmt::format("{}/conformance/{}-{}", StateFolder::from_environment().path(), stamp, getpid());
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw CouldNotTest(fmt::format("cannot make {}: {}", folder, error.message()));
  for (const auto& [name, text] : conformance::evidence_files(record))
    write_file(std::filesystem::path(folder) / name, text);
  return folder;
}

}  // namespace muster::cli
