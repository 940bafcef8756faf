#include "cli/execution.h"
#include "cli/subcommands.h"

namespace muster {

Subcommand diagnose_command() {
  const auto adjust = [](const Arguments& /*arguments*/, Certification& certification) {
    certification.override_option("testScale", "diagnose", "muster diagnose");
  };
  return {.name = "diagnose",
          .summary = "Find the faulty node or link, with no thresholds needed",
          .parameters = execution_parameters(),
          .run = [adjust](const Arguments& arguments) { return execute(arguments, adjust); }};
}

}  // namespace muster
