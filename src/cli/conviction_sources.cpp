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

handoff::Holds held_by_operators(const kube::Client& client, Strings& warnings) {
  const auto attempt = [&](const auto& reading) {
    read_or_warn("the operator's ledgers", warnings, reading);
  };
  // An operator that runs outside the cluster keeps its ledger in its context's namespace.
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
  return chosen_backend(arguments).on_kubernetes() || arguments.has("--kubeconfig") ||
         arguments.has("--context") || arguments.has("--namespace");
}

std::optional<kube::Client> cluster_to_ask(const Arguments& arguments) {
  if (!chosen_backend(arguments, "kubernetes").on_kubernetes()) return std::nullopt;
  try {
    return kube::Client(kube::load_config(chosen_cluster(arguments))).with_patience(kPatienceInPassing);
  } catch (const InvalidInput&) {
    if (names_cluster(arguments)) throw;
    return std::nullopt;
  }
}

history::Convictions drained_convictions(const Arguments& arguments, Strings& warnings) {
  if (chosen_backend(arguments).on_slurm()) return drained_in(slurm::list_nodes(slurm::Client()));
  history::Convictions charges;
  if (arguments.has("--backend") || names_cluster(arguments) || !has_slurm()) return charges;
  read_or_warn("of Slurm's drains", warnings,
               [&] { charges = drained_in(slurm::list_nodes(slurm::Client(kPatienceInPassing))); });
  return charges;
}

}  // namespace muster::cli
