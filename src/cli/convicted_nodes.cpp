#include "cli/convicted_nodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "handoff/cluster/ledger.h"
#include "handoff/convictions.h"
#include "journal/sqlite_journal.h"
#include "journal/state_folder.h"
#include "setup/installation.h"

namespace muster {
namespace {

void read_or_warn(const char* sources, Strings& warnings, const std::function<void()>& reading) {
  try {
    reading();
  } catch (const std::runtime_error& error) {
    warnings.push_back(fmt::format("not all {} were read for convicted nodes: {}", sources, error.what()));
  }
}

}  // namespace

std::set<std::string> convicted_in_stored_runs(size_t cluster_size, Strings& warnings) {
  constexpr ptrdiff_t kLatestRuns = 20;
  std::vector<Conviction> standing;
  const auto attempt = [&](const auto& reading) { read_or_warn("stored runs", warnings, reading); };
  const auto weigh = [&](const Run& run) {
    const Verdict verdict = judge_run(run);
    std::erase_if(standing, [&](const Conviction& one) {
      return acquitted(run, verdict, one.finding.name, one.charge(), cluster_size);
    });
    std::ranges::move(convictions(run, verdict), std::back_inserter(standing));
  };
  attempt([&] {
    const StateFolder state = StateFolder::from_environment();
    const Strings ids = state.run_ids();
    for (auto id = ids.end() - std::min(kLatestRuns, std::ssize(ids)); id != ids.end(); ++id)
      attempt([&] { weigh(load_run(state.folder_of(*id))); });
  });
  std::set<std::string> nodes;
  for (const Conviction& one : standing) nodes.insert(one.finding.name);
  return nodes;
}

std::set<std::string> held_by_operators(const kube::Client& client, Strings& warnings) {
  const auto attempt = [&](const auto& reading) {
    read_or_warn("the operator's ledgers", warnings, reading);
  };
  // One that runs outside the cluster keeps its ledger in its context's namespace.
  std::set<std::string> spaces = {client.config().space};
  attempt([&] {
    for (const setup::Operator& one : setup::find_operators(client, "")) spaces.insert(one.space);
  });
  std::set<std::string> nodes;
  for (const std::string& space : spaces)
    attempt([&] { nodes.merge(handoff::held_nodes(handoff::read_ledger(client, space))); });
  return nodes;
}

}  // namespace muster
