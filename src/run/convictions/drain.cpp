#include "run/convictions/drain.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/hostlist.h"
#include "run/convictions/limit.h"

namespace muster {
namespace {

using history::Convictions;

/// The one that still stands for a charge. Null if none does.
const Conviction* standing_for(const Conviction& charge, const Convictions& known) {
  const auto found = std::ranges::find_if(known, [&](const Conviction& one) {
    return !one.ended && one.is_real() && one.is_of_node() && one.same_charge(charge);
  });
  return found != known.end() ? &*found : nullptr;
}

/// The reason names the run that first convicted it.
void add_charges(const Convictions& fresh, const Convictions& known, DrainReason& reason) {
  for (const Conviction& one : fresh) {
    const Conviction* first = standing_for(one, known);
    const auto listed = std::ranges::find_if(
        reason.charges, [&](const Conviction& charge) { return charge.same_charge(one); });
    if (listed == reason.charges.end()) {
      reason.charges.push_back(first != nullptr ? *first : one);
    } else if (listed->run.empty() && first != nullptr) {
      *listed = *first;
    }
  }
}

/// Takes off the charges that have ended.
void strike_charges(const history::Acquittals& acquittals, const Convictions& known, DrainReason& reason) {
  std::erase_if(reason.charges, [&](const Conviction& charge) {
    if (!charge.run.empty()) return has_ended(charge, known);
    // A drain's test is known only if this state folder has the run.
    const auto ended_since = [&](const Conviction& one) {
      return one.ended && one.is_real() && one.same_charge(charge) &&
             (one.run == reason.last_run || natural_less(reason.last_run, one.ended_by));
    };
    return standing_for(charge, known) == nullptr &&
           (std::ranges::any_of(known, ended_since) || acquittals.clears(charge));
  });
}

std::string why_it_stays(const std::string& node, const DrainReason& reason, const Convictions& known) {
  const Conviction& charge = reason.charges[0];
  if (standing_for(charge, known) != nullptr)
    return fmt::format("it has not passed the test that convicted it, which `muster retest {}` runs", node);
  if (charge.run.empty()) return "this run could not have shown its fault again";
  return fmt::format("its test is in the state folder that has run {}", charge.run);
}

void update_node(const slurm::Client& client, const std::string& node, const Strings& settings) {
  Strings words = {"scontrol", "update", "NodeName=" + node};
  words.insert(words.end(), settings.begin(), settings.end());
  try {
    client.run(words);
  } catch (const CouldNotTest& error) {
    if (!contains(error.what(), "Invalid user id")) throw;
    throw CouldNotTest("{}; it takes a Slurm administrator", error.what());
  }
}

/// Slurm takes a resumed node for silent until its next ping, and a run that began then would leave it out.
void await_answers(const slurm::Client& client, const Strings& resumed) {
  const Time give_up = current_time() + std::chrono::seconds(5);
  try {
    while (!resumed.empty() && current_time() < give_up) {
      const slurm::NodeTable table = slurm::list_nodes(client);
      const auto answers = [&](const std::string& name) {
        return !table.nodes.contains(name) || table.nodes.at(name).responds();
      };
      if (std::ranges::all_of(resumed, answers)) return;
      slurm::pause_before_retry();
    }
  } catch (const CouldNotTest&) {
    // The nodes are resumed even if this fails.
  }
}

}  // namespace

bool has_ended(const Conviction& charge, const Convictions& known) {
  const auto covers = [&](const Conviction& one) {
    return one.ended && one.is_real() && one.same_charge(charge) && one.run == charge.run;
  };
  return standing_for(charge, known) == nullptr && std::ranges::any_of(known, covers);
}

DrainPlan plan_drains(const Run& run, const Verdict& verdict, const Convictions& known,
                      const slurm::NodeTable& table, double percent) {
  if (!reached_real_nodes(run.header)) return {};
  if (run.status.halt) return {.warnings = {"the run was cut short, so no node is drained or resumed"}};
  Strings convicted;
  std::map<std::string, Convictions> fresh;
  for (Conviction& conviction : history::convictions_of(run, verdict)) {
    if (!conviction.is_of_node()) continue;
    if (fresh[conviction.name].empty()) convicted.push_back(conviction.name);
    fresh[conviction.name].push_back(std::move(conviction));
  }
  const history::Acquittals acquittals(run, verdict, table.nodes.size());
  DrainPlan plan;
  size_t drained = 0;
  for (const auto& [name, node] : table.nodes) {
    if (!node.drained_by_muster()) continue;
    std::optional<DrainReason> reason = parse_drain_reason(name, node.reason);
    if (reason) {
      strike_charges(acquittals, known, *reason);
      add_charges(fresh[name], known, *reason);
    }
    if (reason && reason->charges.empty()) {
      plan.actions.push_back({name, "resumed", node.reason});
      continue;
    }
    ++drained;
    if (reason && format_drain_reason(*reason) != node.reason) {
      plan.actions.push_back({name, "drained", format_drain_reason(*reason)});
    } else if (contains(verdict.standing.passed, name)) {
      plan.warnings.push_back(fmt::format(
          "{} stays drained: {} ({})", name,
          reason ? why_it_stays(name, *reason, known) : "someone has changed the reason", node.reason));
    }
  }
  const size_t limit = share_of(table.nodes.size(), percent);
  Strings spared;
  for (const std::string& name : limit > 0 ? convicted : Strings()) {
    const auto node = table.nodes.find(name);
    if (node == table.nodes.end()) {
      plan.warnings.push_back(fmt::format("{} is not drained: Slurm has no such node", name));
    } else if (node->second.drained_by_muster()) {
      continue;
    } else if (!node->second.reason.empty()) {
      plan.warnings.push_back(fmt::format("{} is left as it is: {}", name, node->second.obstacle()));
    } else if (drained < limit) {
      ++drained;
      DrainReason reason;
      add_charges(fresh[name], known, reason);
      plan.actions.push_back({name, "drained", format_drain_reason(reason)});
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

void drain_and_resume(Run& run, const Convictions& known, const slurm::Client& client, double percent) {
  Strings& warnings = run.status.warnings;
  std::vector<NodeAction>& done = run.status.actions.emplace();
  DrainPlan plan;
  try {
    plan = plan_drains(run, judge_run(run), known, slurm::list_nodes(client), percent);
  } catch (const CouldNotTest& error) {
    warnings.push_back(fmt::format("no node is drained or resumed: {}", error.what()));
  }
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  Strings resumed;
  for (NodeAction& action : plan.actions) {
    try {
      if (action.action == "drained") {
        update_node(client, action.node, {"State=DRAIN", "Reason=" + action.reason});
      } else {
        update_node(client, action.node, {"State=UNDRAIN"});
        resumed.push_back(action.node);
      }
      done.push_back(std::move(action));
    } catch (const CouldNotTest& error) {
      warnings.push_back(fmt::format("{} could not be {}: {}", action.node, action.action, error.what()));
    }
  }
  await_answers(client, resumed);
}

Convictions drained_in(const slurm::NodeTable& table) {
  Convictions charges;
  for (const auto& [name, node] : table.nodes) {
    std::optional<DrainReason> reason = node.drained() ? parse_drain_reason(name, node.reason) : std::nullopt;
    for (Conviction& charge : reason ? reason->charges : Convictions()) {
      if (charge.run.empty()) charge.run = reason->last_run;
      charges.push_back(std::move(charge));
    }
  }
  return charges;
}

void resume_nodes(const slurm::Client& client, const Strings& nodes) {
  for (const std::string& node : nodes) update_node(client, node, {"State=UNDRAIN"});
  await_answers(client, nodes);
}

bool has_slurm() {
  const auto exists = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
  };
  // The last is where a configless slurmd keeps it.
  Strings places = {"/etc/slurm/slurm.conf", "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"};
  if (const std::string chosen = own_environment()["SLURM_CONF"]; !chosen.empty()) places = {chosen};
  return find_program("sinfo") && std::ranges::any_of(places, exists);
}

}  // namespace muster
