#include "base/error.h"
#include "cli/execution.h"
#include "cli/subcommands.h"

namespace muster::cli {

Subcommand run_command() {
  const auto run = [](const Arguments& arguments) {
    if (!arguments.has("file") && !arguments.has("--resume"))
      throw InvalidInput("name the WorkloadRun to run: muster run FILE");
    return execute(arguments);
  };
  return {.name = "run",
          .summary = "Run a WorkloadRun, your own torch, mpi or exec workload, on groups of nodes",
          .parameters = execution_parameters(),
          .run = run,
          .examples =
              "Examples:\n"
              "  muster run examples/workload-exec.yaml\n"
              "  muster run train.yaml --backend ssh --hosts 'gpu[01-16]'"};
}

}  // namespace muster::cli
