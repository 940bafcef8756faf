#include "handoff/drain.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "handoff/convictions.h"

namespace muster {
namespace {

/// Slurm's reason is the only record of a drain, so that any machine and any operator can undo it:
/// "muster: communication/gpu-all-reduce: Slow (run 20260102-030405)".
std::string drain_reason(const Conviction& conviction, const Run& run) {
  return fmt::format("{}{}: {} (run {})", slurm::kDrainMark, conviction.category,
                     name_of(conviction.finding.reason), run.header.id);
}

bool clears(const Run& run, const Verdict& verdict, const std::string& node, std::string_view reason) {
  const auto words = split_words(reason);
  // A reason that someone has added to is theirs.
  if (words.size() != 5 || !words[1].ends_with(':') || !words[4].ends_with(')')) return false;
  const auto charge = enum_from<Reason>(words[2]);
  return charge && acquitted(run, verdict, node, words[1].substr(0, words[1].size() - 1), *charge);
}

}  // namespace

DrainPlan plan_drains(const Run& run, const Verdict& verdict, const slurm::NodeTable& table, double percent) {
  if (run.status.halt) return {.warnings = {"the run was cut short, so no node is drained or resumed"}};
  DrainPlan plan;
  size_t drained = 0;
  for (const auto& [name, node] : table.nodes) {
    if (!node.drained_by_muster()) continue;
    if (clears(run, verdict, name, node.reason)) {
      plan.actions.push_back({name, "resumed", node.reason});
      continue;
    }
    ++drained;
    if (contains(verdict.standing.passed, name)) {
      plan.warnings.push_back(fmt::format(
          "{} stays drained: this run does not repeat the test that it failed ({})", name, node.reason));
    }
  }
  const size_t limit = share_of(table.nodes.size(), percent);
  Strings spared;
  for (const Conviction& conviction : convictions(run, verdict)) {
    const std::string& name = conviction.finding.name;
    const auto node = table.nodes.find(name);
    if (node == table.nodes.end()) {
      plan.warnings.push_back(fmt::format("{} is not drained: Slurm has no such node", name));
    } else if (node->second.drained_by_muster()) {
      continue;
    } else if (!node->second.reason.empty()) {
      plan.warnings.push_back(fmt::format("{} is left as it is: {}", name, node->second.obstacle()));
    } else if (drained < limit) {
      ++drained;
      plan.actions.push_back({name, "drained", drain_reason(conviction, run)});
    } else {
      spared.push_back(name);
    }
  }
  if (!spared.empty()) {
    plan.warnings.push_back(fmt::format("not drained, as muster may keep only {} of {} ({:g}%) drained: {}",
                                        limit, count_of(table.nodes.size(), "node"), percent,
                                        compress_hostlist(spared)));
  }
  return plan;
}

void drain_and_resume(Run& run, const slurm::Client& client, double percent) {
  Strings& warnings = run.status.warnings;
  std::vector<NodeAction>& done = run.status.actions.emplace();
  DrainPlan plan;
  try {
    plan = plan_drains(run, judge_run(run), slurm::list_nodes(client), percent);
  } catch (const CouldNotTest& error) {
    warnings.push_back(fmt::format("no node is drained or resumed: {}", error.what()));
  }
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  for (NodeAction& action : plan.actions) {
    Strings words = {"scontrol", "update", "NodeName=" + action.node, "State=UNDRAIN"};
    if (action.action == "drained")
      words = {words[0], words[1], words[2], "State=DRAIN", "Reason=" + action.reason};
    try {
      client.run(words);
      done.push_back(std::move(action));
    } catch (const CouldNotTest& error) {
      warnings.push_back(
          fmt::format("{} could not be {}: {}{}", action.node, action.action, error.what(),
                      contains(error.what(), "Invalid user id") ? "; it takes a Slurm administrator" : ""));
    }
  }
}

}  // namespace muster
