#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/fd.h"
#include "base/logging/log.h"
#include "cli/output.h"
#include "cli/subcommands.h"

namespace {

/// As kubectl's plugin, muster runs on the cluster unless it is told otherwise.
void default_to_kubernetes(muster::cli::ParsedCommand& request) {
  const muster::Strings commands = {"certify", "run",         "diagnose", "retest",
                                    "report",  "conformance", "doctor",   "explain"};
  if (muster::contains(commands, request.subcommand->name) && !request.arguments.has("--backend") &&
      !request.arguments.has("--resume"))
    request.arguments.set("--backend", {"kubernetes"});
}

}  // namespace

int main(int argc, char** argv) {
  using namespace muster;
  using namespace muster::cli;
  try {
    // clang-format off
    std::vector<Subcommand> subcommands = {
        certify_command(),
        run_command(),
        diagnose_command(),
        explain_command(),
        retest_command(),
        preflight_command(),
        groups_command(),
        doctor_command(),
        render_command(),
        report_command(),
        history_command(),
        compare_command(),
        inspect_command(),
        topology_command(),
        place_command(),
        fabric_command(),
        admit_command(),
        conformance_command(),
        catalog_command(),
        images_command(),
        eval_command(),
        setup_command(),
        operator_command(),
        convictions_command(),
    };
    // clang-format on
    for (Subcommand& one : subcommands)
      one.parameters.push_back(
          switch_flag("--verbose", "Log each job, and each call to Slurm or Kubernetes"));
    subcommands.push_back(manual_command(subcommands));
    raise_open_file_limit();
    // scrontab starts its jobs with no PATH, and salloc and srun then find no program.
    ::setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 0);
    // A limit on the size of files is then an error to report, like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    auto request = parse_command_line(subcommands, Strings(argv + 1, argv + argc));
    if (request && std::string_view(argv[0]).ends_with("kubectl-muster")) default_to_kubernetes(*request);
    if (request && request->arguments.take("--verbose")) log_verbosely();
    return request ? request->subcommand->run(request->arguments) : kExitPassed;
  } catch (const InvalidInput& error) {
    print_notice("muster: ", error.what());
    return kExitInvalid;
  } catch (const std::exception& error) {
    print_notice("muster: could not test: ", error.what());
    return kExitCouldNotTest;
  }
}
