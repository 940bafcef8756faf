#include "cli/convicted_nodes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "handoff/cluster/ledger.h"
#include "handoff/convictions.h"
#include "journal/sqlite_journal.h"
#include "journal/state_folder.h"
#include "setup/installation.h"

namespace muster {

std::set<std::string> convicted_in_stored_runs(Strings& warnings) {
  constexpr ptrdiff_t kLatestRuns = 20;
  std::vector<Conviction> standing;
  const auto attempt = [&](const auto& reading) {
    try {
      reading();
    } catch (const std::runtime_error& error) {
      warnings.push_back(fmt::format("not all stored runs were read for convicted nodes: {}", error.what()));
    }
  };
  const auto weigh = [&](const Run& run) {
    const Verdict verdict = judge_run(run);
    std::erase_if(standing, [&](const Conviction& one) {
      return acquitted(run, verdict, one.finding.name, one.category, one.finding.reason);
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
  std::set<std::string> nodes;
  try {
    // One that runs outside the cluster keeps its ledger in its context's namespace.
    std::set<std::string> spaces = {client.config().space};
    for (const setup::Operator& one : setup::find_operators(client, "")) spaces.insert(one.space);
    for (const std::string& space : spaces)
      nodes.merge(handoff::held_nodes(handoff::read_ledger(client, space)));
  } catch (const kube::ApiError& error) {
    if (error.status != 403) throw;
  } catch (const InvalidInput& error) {
    warnings.push_back(fmt::format("the operator's convicted nodes were not read: {}", error.what()));
  }
  return nodes;
}

}  // namespace muster
