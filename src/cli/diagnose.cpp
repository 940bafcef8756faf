#include "cli/certification_flags.h"
#include "cli/execution.h"
#include "cli/subcommands.h"

namespace muster::cli {

Subcommand diagnose_command() {
  const std::vector<OptionFlag> flags = {
      {"--thorough", "thorough", ""},
      {"--confidence", "confidence", "P"},
      {"--max-rounds", "maxRounds", "N"},
      {"--min-group-size", "minGroupSize", "N"},
      {"--saturate-uplinks", "saturateUplinks", ""},
  };
  const auto adjust = [flags](const Arguments& arguments, Certification& certification) {
    certification.override_option("testScale", "diagnose", "muster diagnose");
    apply_option_flags(flags, arguments, certification);
  };
  std::vector<Parameter> parameters;
  for (const OptionFlag& flag : flags) {
    parameters.push_back(parameter_of(flag));
    parameters.back().group = "Diagnosis";
  }
  append(parameters, execution_parameters());
  return {.name = "diagnose",
          .summary = "Find the faulty node, GPU, NIC or uplink, with no thresholds needed",
          .parameters = std::move(parameters),
          .run = [adjust](const Arguments& arguments) { return execute(arguments, adjust); },
          .examples =
              "Examples:\n"
              "  muster diagnose --backend sim --inventory examples/sim-hgx.yaml\n"
              "  muster diagnose --backend ssh --hosts 'gpu[01-64]' --thorough\n"
              "  muster diagnose --backend command --launcher ./mpirun-launcher --inventory nodes.json \\\n"
              "      --category communication/nccl-all-reduce"};
}

}  // namespace muster::cli
