#include "handoff/drain.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/hostlist.h"
#include "handoff/convictions.h"

namespace muster {
namespace {

using Charges = std::vector<Charge>;

constexpr std::string_view kAcrossNodes = " across nodes";

/// Slurm's reason is the only record of a drain, so that any machine and any operator can undo it:
/// "muster: communication/gpu-all-reduce: Slow, compute/gemm: WrongData (run 20260102-030405)".
std::string drain_reason(const Charges& charges, const Run& run) {
  Strings parts;
  for (const Charge& charge : charges)
    parts.push_back(fmt::format("{}: {}{}", charge.category, name_of(charge.reason),
                                charge.across_nodes ? kAcrossNodes : ""));
  return fmt::format("{}{} (run {})", slurm::kDrainMark, join(parts, ", "), run.header.id);
}

/// None for a reason that someone has added to, which is theirs.
Charges charges_in(std::string_view reason) {
  const size_t end = reason.rfind(" (run ");
  if (end == std::string_view::npos || end < slurm::kDrainMark.size() || !reason.ends_with(')') ||
      split_words(reason.substr(end)).size() != 2)
    return {};
  Charges charges;
  for (const std::string_view part : split(reason.substr(0, end).substr(slurm::kDrainMark.size()), ',')) {
    const size_t colon = part.rfind(':');
    if (colon == std::string_view::npos) return {};
    std::string_view words = part.substr(colon + 1);
    const bool across_nodes = words.ends_with(kAcrossNodes);
    if (across_nodes) words.remove_suffix(kAcrossNodes.size());
    const auto charge = enum_from<Reason>(trim(words));
    if (!charge) return {};
    charges.push_back({std::string(trim(part.substr(0, colon))), *charge, across_nodes});
  }
  return charges;
}

Charges with_charges(Charges standing, const Charges& fresh) {
  for (const Charge& charge : fresh) {
    if (std::ranges::count(standing, charge) == 0) standing.push_back(charge);
  }
  return standing;
}

}  // namespace

DrainPlan plan_drains(const Run& run, const Verdict& verdict, const slurm::NodeTable& table, double percent) {
  if (run.status.halt) return {.warnings = {"the run was cut short, so no node is drained or resumed"}};
  Strings convicted;
  std::map<std::string, Charges> fresh;
  for (const Conviction& conviction : convictions(run, verdict)) {
    Charges& charges = fresh[conviction.finding.name];
    if (charges.empty()) convicted.push_back(conviction.finding.name);
    charges.push_back(conviction.charge());
  }
  DrainPlan plan;
  size_t drained = 0;
  for (const auto& [name, node] : table.nodes) {
    if (!node.drained_by_muster()) continue;
    const Charges before = charges_in(node.reason);
    Charges after = before.empty() ? before : with_charges(before, fresh[name]);
    std::erase_if(after, [&, &name = name](const Charge& charge) {
      return acquitted(run, verdict, name, charge, table.nodes.size());
    });
    if (after.empty() && !before.empty()) {
      plan.actions.push_back({name, "resumed", node.reason});
      continue;
    }
    ++drained;
    if (after != before) {
      plan.actions.push_back({name, "drained", drain_reason(after, run)});
    } else if (contains(verdict.standing.passed, name)) {
      plan.warnings.push_back(fmt::format(
          "{} stays drained: this run could not have shown its fault again ({})", name, node.reason));
    }
  }
  const size_t limit = share_of(table.nodes.size(), percent);
  Strings spared;
  for (const std::string& name : convicted) {
    const auto node = table.nodes.find(name);
    if (node == table.nodes.end()) {
      plan.warnings.push_back(fmt::format("{} is not drained: Slurm has no such node", name));
    } else if (node->second.drained_by_muster()) {
      continue;
    } else if (!node->second.reason.empty()) {
      plan.warnings.push_back(fmt::format("{} is left as it is: {}", name, node->second.obstacle()));
    } else if (drained < limit) {
      ++drained;
      plan.actions.push_back({name, "drained", drain_reason(fresh[name], run)});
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
