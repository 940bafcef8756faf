#include "cli/conviction_sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "cli/cluster_flags.h"
#include "cli/output.h"
#include "operator/install/installation.h"
#include "run/convictions/drain.h"

namespace muster::cli {
namespace {

/// For a scheduler that is only asked in passing.
constexpr Duration kPatienceInPassing = std::chrono::seconds(5);

void read_or_warn(const char* sources, Strings& warnings, const std::function<void()>& reading) {
  try {
    reading();
  } catch (const std::runtime_error& error) {
    warnings.push_back(fmt::format("not all {} were read for convictions: {}", sources, error.what()));
  }
}

}  // namespace

history::Convictions stored_convictions(Strings& warnings) {
  history::Convictions all;
  read_or_warn("stored runs", warnings,
               [&] { all = ConvictionStore(StateFolder::from_environment()).read(warnings); });
  return all;
}

history::Convictions record_convictions(const Run& run) {
  Strings warnings;
  history::Convictions all = ConvictionStore(StateFolder::from_environment()).record(run, warnings);
  print_warnings(warnings);
  return all;
}

handoff::Holds held_by_operators(const kube::Client& client, Strings& warnings) {
  const auto attempt = [&](const auto& reading) {
    read_or_warn("the operator's ledgers", warnings, reading);
  };
  // One that runs outside the cluster keeps its ledger in its context's namespace.
  std::set<std::string> namespaces = {client.config().ns};
  attempt([&] {
    for (const install::Operator& one : install::find_operators(client, "")) namespaces.insert(one.ns);
  });
  handoff::Holds holds;
  for (const std::string& ns : namespaces)
    attempt([&] { std::ranges::move(handoff::read_ledger(client, ns), std::back_inserter(holds)); });
  return holds;
}

bool names_cluster(const Arguments& arguments) {
  return arguments.value("--backend") == "kubernetes" || arguments.has("--kubeconfig") ||
         arguments.has("--context") || arguments.has("--namespace");
}

std::optional<kube::Client> cluster_to_ask(const Arguments& arguments) {
  if (arguments.value("--backend", "kubernetes") != "kubernetes") return std::nullopt;
  try {
    return kube::Client(kube::load_config(chosen_cluster(arguments))).with_patience(kPatienceInPassing);
  } catch (const InvalidInput&) {
    if (names_cluster(arguments)) throw;
    return std::nullopt;
  }
}

history::Convictions drained_convictions(const Arguments& arguments, Strings& warnings) {
  if (arguments.value("--backend") == "slurm") return drained_in(slurm::list_nodes(slurm::Client()));
  history::Convictions charges;
  if (arguments.has("--backend") || names_cluster(arguments) || !has_slurm()) return charges;
  read_or_warn("of Slurm's drains", warnings,
               [&] { charges = drained_in(slurm::list_nodes(slurm::Client(kPatienceInPassing))); });
  return charges;
}

void print_warnings(const Strings& warnings) {
  for (const std::string& warning : warnings) print_notice("warning: ", warning);
}

}  // namespace muster::cli
