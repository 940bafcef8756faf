#include "cli/execution.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "journal/sqlite_journal.h"
#include "journal/state_folder.h"

namespace muster {

Subcommand report_command() {
  const auto run = [](const Arguments& arguments) {
    const StateFolder state = StateFolder::from_environment();
    const std::string folder = state.folder_of(state.find_run(arguments.value("run")));
    const bool held = is_being_run(folder);
    const Run stored = load_run(folder);
    return print_report(stored, folder, held && !stored.status.ended, arguments);
  };
  return {.name = "report",
          .summary = "Print a stored run's report, and exit with its verdict",
          .parameters = {{.names = "run",
                          .value_name = "RUN",
                          .help = "The run's id, or its start; the latest by default"},
                         output_parameter()},
          .run = run};
}

}  // namespace muster
