#include <fmt/core.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "cli/cluster_flags.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "doc/fields.h"
#include "handoff/cluster/ledger.h"
#include "setup/installation.h"

namespace muster {
namespace {

std::string ledger_space(const kube::Client& client, const Arguments& arguments) {
  if (arguments.has("--namespace")) return client.config().space;
  const std::vector<setup::Operator> operators = setup::find_operators(client, "");
  if (operators.size() > 1) throw InvalidInput("there are several operators; choose one with --namespace");
  return operators.empty() ? client.config().space : operators[0].space;
}

void release_nodes(const kube::Client& client, const std::string& space, const Strings& nodes) {
  const std::set<std::string> held = handoff::held_nodes(handoff::read_ledger(client, space));
  for (const std::string& node : nodes) {
    if (!held.contains(node)) throw InvalidInput(fmt::format("--release: {} is not convicted", node));
  }
  handoff::change_ledger(client, space, [&](handoff::Holds& holds) {
    for (handoff::Hold& hold : holds) hold.released = hold.released || contains(nodes, hold.node);
  });
}

int run_convictions(const Arguments& arguments) {
  const Strings released =
      arguments.has("--release") ? expand_hostlist(arguments.value("--release")) : Strings();
  const kube::Client client =
      kube::Client(kube::load_config(chosen_cluster(arguments))).with_patience(std::chrono::seconds(5));
  const std::string space = ledger_space(client, arguments);
  if (!released.empty()) release_nodes(client, space, released);
  const handoff::Holds holds = handoff::read_ledger(client, space);
  if (wants_json(arguments)) {
    print_json(Doc::object({{"convictions", to_doc(holds)}}));
    return kExitPassed;
  }
  if (holds.empty()) print_result(fmt::format("The operator in {} holds no node.\n", space));
  for (const handoff::Hold& hold : holds) {
    const std::string line = fmt::format(
        "{}: {} in {}, since {}{}{}{}{}: {}", hold.node, name_of(hold.reason), hold.category,
        format_time(hold.since), hold.labelled ? ", labelled" : "", hold.tainted ? ", tainted" : "",
        hold.announced ? ", sent to NVSentinel" : "", hold.released ? ", being released" : "", hold.message);
    print_result(printable(line) + "\n");
  }
  return kExitPassed;
}

}  // namespace

Subcommand convictions_command() {
  std::vector<Parameter> parameters = cluster_flags();
  parameters.back().help = "Default: where the operator is";
  parameters.push_back({.names = "--release",
                        .value_name = "NODES",
                        .help = "Have the operator take back all that it said of these"});
  parameters.push_back(output_parameter());
  return {.name = "convictions",
          .summary = "List the nodes that the Kubernetes operator has handed off as faulty, or release some",
          .parameters = parameters,
          .run = run_convictions,
          .examples = "  muster convictions\n  muster convictions --release 'gpu[03,07]'"};
}

}  // namespace muster
