#include "cli/execution.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/poller.h"
#include "cli/backend_flags.h"
#include "cli/checks.h"
#include "cli/conviction_sources.h"
#include "cli/fabric_feed.h"
#include "cli/kubernetes_runs.h"
#include "cli/output.h"
#include "cli/past_runs.h"
#include "cli/progress.h"
#include "cli/reporting.h"
#include "formats/doc/fields.h"
#include "run/convictions/drain.h"
#include "run/engine/driver.h"
#include "run/journal/sqlite_journal.h"
#include "run/journal/state_folder.h"

namespace muster::cli {
namespace {

void act_on_convictions(Run& run, Journal& journal) {
  const history::Convictions known = record_convictions(run);
  const auto config = from_doc<BackendConfig>(run.header.backend_config);
  if (!config.drain_percent) return;
  drain_and_resume(run, known, slurm::Client(config.slurm.patience), *config.drain_percent);
  try {
    journal.record(run, {.status = true});
  } catch (const CouldNotTest& error) {
    print_notice("warning: ", error.what());
  }
}

Run carry_out(Run run, Backend& backend, Journal& journal, const Arguments& arguments,
              std::vector<Event> first_events = {}) {
  const Time began = backend.now();
  {
    const bool quiet = arguments.has("--quiet");
    ProgressDisplay progress;
    const auto observer = [&](const Run& state, const Changes& changes, Time now) {
      if (!quiet) progress.update(state, changes, now);
    };
    run = drive(std::move(run), backend, journal, observer, std::move(first_events));
  }
  settle_with_fabric(run, journal, began);
  act_on_convictions(run, journal);
  return run;
}

int start_new(const Arguments& arguments, const Adjustment& adjust, const PastRuns& past) {
  const StateFolder state = StateFolder::from_environment();
  state.check_writable();
  PreparedRun prepared = prepare_run(arguments, Contact::kOpenBackend, adjust);
  past.inform(prepared.run);
  const Run run = start_run(std::move(prepared), arguments);
  return print_report(run, state.folder_of(run.header.id), false, arguments);
}

/// Opens the backend again. A node that could be reached before and cannot now is lost.
std::vector<Event> reconnect(const Run& run, Backend& backend) {
  Strings nodes = nodes_of(run);
  const std::vector<bool> shared = shared_losses(run);
  for (size_t i = 0; i < shared.size(); ++i) {
    if (!shared[i]) std::erase(nodes, run.status.losses[i].node);
  }
  Cluster now = run.cluster;
  catch_interrupts();
  backend.open(nodes, now);
  std::vector<Event> losses;
  for (const std::string& node : nodes) {
    if (const std::string& cause = now.find(node)->not_ready; !cause.empty())
      losses.emplace_back(NodeLost{node, cause});
  }
  if (!nodes.empty() && losses.size() == nodes.size()) {
    throw CouldNotTest(
        fmt::format("no node can be reached; {}: {}", nodes[0], now.find(nodes[0])->not_ready));
  }
  return losses;
}

int resume(const Arguments& arguments) {
  // People repeat the whole command with --resume added, so what they repeat is no error.
  Strings unused = arguments.names();
  std::erase_if(unused, [](const std::string& name) {
    return contains(Strings{"--resume", "--output", "--quiet", "--results-file", "--deadline"}, name);
  });
  std::string wanted = arguments.value("--resume");
  if (std::error_code ignored; std::filesystem::is_regular_file(wanted, ignored)) {
    unused.push_back(std::exchange(wanted, ""));
  }
  if (!unused.empty())
    print_notice("warning: ",
                 "a run resumes with the settings that it began with; not read again: " + join(unused, ", "));

  const StateFolder state = StateFolder::from_environment();
  const std::string folder = state.folder_of(state.find_run(wanted));
  // Reading first refuses a journal of a newer format before anything has touched it.
  if (const Run stored = load_run(folder); stored.status.ended && !stored.status.halt) {
    print_notice("", fmt::format("Run {} has already finished.", stored.header.id));
    return print_report(stored, folder, false, arguments);
  }
  SqliteJournal journal = SqliteJournal::reopen(folder);
  Run run = load_run(folder);
  if (run.header.backend == "kubernetes")
    throw InvalidInput(
        fmt::format("run {} is a copy of one on Kubernetes, which cannot go on here", run.header.id));
  if (const auto deadline = duration_flag(arguments, "--deadline")) run.header.deadline = deadline;
  const auto config = from_doc<BackendConfig>(run.header.backend_config);
  std::vector<WorkflowSpec> unfinished;
  for (const Workflow& workflow : run.workflows) {
    if (!workflow.conclusion) unfinished.push_back(workflow.spec);
  }
  const auto backend = prepare_checks(make_backend(config), config, unfinished, arguments);
  std::vector<Event> losses = reconnect(run, *backend);
  if (!arguments.has("--quiet"))
    print_notice("", fmt::format("Resuming run {} ({})", run.header.id, run.header.name));
  run = carry_out(std::move(run), *backend, journal, arguments, std::move(losses));
  return print_report(run, folder, false, arguments);
}

}  // namespace

void check_results_file(const Arguments& arguments) {
  if (!arguments.has("--results-file")) return;
  const std::filesystem::path file = std::filesystem::absolute(arguments.value("--results-file"));
  const bool writable =
      access((std::filesystem::exists(file) ? file : file.parent_path()).c_str(), W_OK) == 0;
  if (!writable || std::filesystem::is_directory(file))
    throw InvalidInput(fmt::format("--results-file: cannot write {}", file.string()));
}

Run start_run(PreparedRun prepared, const Arguments& arguments) {
  auto& [run, backend] = prepared;
  const StateFolder state = StateFolder::from_environment();
  run.header.id = state.add_run(current_time());
  SqliteJournal journal = SqliteJournal::create(state.folder_of(run.header.id), run);
  if (!arguments.has("--quiet")) {
    for (const std::string& warning : run.header.warnings) print_notice("warning: ", warning);
    print_notice("", fmt::format("Run {}: {} on the {} backend", run.header.id,
                                 count_of(nodes_of(run).size(), "node"), run.header.backend));
  }
  return carry_out(std::move(run), *backend, journal, arguments);
}

std::vector<Parameter> execution_parameters() {
  std::vector<Parameter> parameters = run_parameters();
  *std::ranges::find(parameters, output_parameter().names, &Parameter::names) = report_form_parameter();
  parameters.insert(
      parameters.end(),
      {
          {.names = "--results-file", .value_name = "FILE", .help = "Also write the JSON report here"},
          {.names = "--resume",
           .takes = Parameter::Takes::kOptionalValue,
           .value_name = "[RUN]",
           .help = "Go on with a run that was cut short; the latest by default"},
          {.names = "-q,--quiet", .takes = Parameter::Takes::kNothing, .help = "Show no progress"},
      });
  for (Parameter& parameter : PastRuns::parameters()) parameters.push_back(std::move(parameter));
  for (Parameter& parameter : kubernetes_run_parameters()) parameters.push_back(std::move(parameter));
  return parameters;
}

int execute(const Arguments& arguments, const Adjustment& adjust) {
  check_results_file(arguments);
  // A run outlives whoever reads its progress.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    if (arguments.has("--resume") && !is_on_kubernetes(arguments)) return resume(arguments);
    const PastRuns past(arguments);
    const Adjustment with_past = [&](const Arguments& given, Certification& certification) {
      if (adjust) adjust(given, certification);
      past.narrow(certification);
    };
    return is_on_kubernetes(arguments) ? execute_on_kubernetes(arguments, with_past)
                                       : start_new(arguments, with_past, past);
  } catch (const CouldNotTest& error) {
    print_obstacle(error.what(), arguments);
    throw;
  }
}

}  // namespace muster::cli
