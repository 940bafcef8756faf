#include "cli/execution.h"
#include "cli/subcommands.h"

namespace muster::cli {

Subcommand certify_command() {
  return {
      .name = "certify",
      .summary = "Run a Certification's categories on its nodes, and say which failed and why",
      .parameters = execution_parameters(),
      .run = [](const Arguments& arguments) { return execute(arguments); },
      .examples =
          "Examples:\n"
          "  muster certify                       four nodes on this machine, with the CPU probe\n"
          "  muster certify --backend ssh --hosts 'gpu[01-16]' --category compute/gemm\n"
          "  muster certify --backend ssh --hosts 'gpu[01-16]' --duration 24h\n"
          "  muster certify cert.yaml --backend command --launcher ./mpirun-launcher --inventory nodes.json"};
}

}  // namespace muster::cli
