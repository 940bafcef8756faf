#include "cli/cluster_flags.h"
#include "cli/kubernetes_runs.h"
#include "cli/reporting.h"
#include "cli/subcommands.h"
#include "run/journal/sqlite_journal.h"
#include "run/journal/state_folder.h"

namespace muster::cli {

Subcommand report_command() {
  const auto run = [](const Arguments& arguments) {
    check_kubernetes_flags(arguments);
    if (is_on_kubernetes(arguments)) return report_from_kubernetes(arguments, arguments.value("run"));
    const StateFolder state = StateFolder::from_environment();
    const std::string folder = state.folder_of(state.find_run(arguments.value("run")));
    const bool held = is_being_run(folder);
    const Run stored = load_run(folder);
    return print_report(stored, folder, held && !stored.status.ended, arguments);
  };
  std::vector<Parameter> parameters = {
      value_flag("run", "RUN", "The run's id, or its start; the latest by default"),
      value_flag("--backend", "NAME", "RUN is a Certification or WorkloadRun in the cluster", {"kubernetes"}),
      report_form_parameter(),
      value_flag("--copy-logs", "DIR", "Copy the jobs' logs there, and refer to the copies")};
  append(parameters, cluster_flags());
  return {.name = "report",
          .summary = "Print a stored run's report, and exit with its verdict",
          .parameters = parameters,
          .run = run,
          .examples = "Examples:\n  muster report -o html --copy-logs logs > report.html"};
}

}  // namespace muster::cli
