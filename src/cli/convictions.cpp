#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/hostlist.h"
#include "cli/cluster_flags.h"
#include "cli/conviction_sources.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "formats/doc/merge.h"
#include "operator/crd/definition.h"
#include "operator/handoff/marks.h"
#include "operator/install/installation.h"
#include "run/convictions/drain.h"

namespace muster::cli {
namespace {

/// What stands, in each place that keeps convictions.
struct Holdings {
  history::Convictions stored;
  history::Convictions drained;
  std::optional<kube::Client> cluster;
  std::string ledger_namespace;
  handoff::Holds holds;
};

std::string ledger_namespace(const kube::Client& client, const Arguments& arguments) {
  if (arguments.has("--namespace")) return client.config().ns;
  const std::vector<install::Operator> operators = install::find_operators(client, "");
  if (operators.size() > 1) throw InvalidInput("there are several operators; choose one with --namespace");
  if (!operators.empty()) return operators[0].ns;
  if (client.find(kube::kConfigMaps, {client.config().ns, handoff::kLedgerName})) return client.config().ns;
  // An operator that was uninstalled has left its ledger behind.
  const std::vector<Doc> left = client.list(
      kube::kConfigMaps,
      {.labels = crd::kOursSelector, .fields = std::string("metadata.name=") + handoff::kLedgerName});
  if (left.size() > 1)
    throw InvalidInput("there are several ledgers of convictions; choose one with --namespace");
  return left.empty() ? client.config().ns : kube::key_of(left[0]).ns;
}

bool lists_part(const history::Convictions& all, const std::string& name) {
  return std::ranges::count(all, name, &Conviction::name) > 0;
}

Holdings read_holdings(const Arguments& arguments, Strings& warnings) {
  Holdings holdings{.stored = stored_convictions(warnings),
                    .drained = drained_convictions(arguments, warnings),
                    .cluster = cluster_to_ask(arguments)};
  const std::string backend = names_cluster(arguments) ? "kubernetes" : arguments.value("--backend");
  std::erase_if(holdings.stored, [&](const Conviction& one) {
    // A run over ssh can drain a node too.
    const bool wanted =
        backend.empty() ? one.is_real()
                        : one.backend == backend || (one.is_real() && lists_part(holdings.drained, one.name));
    return one.ended || !one.convicted || !wanted;
  });
  if (!holdings.cluster) return holdings;
  try {
    holdings.ledger_namespace = ledger_namespace(*holdings.cluster, arguments);
    holdings.holds = handoff::read_ledger(*holdings.cluster, holdings.ledger_namespace);
  } catch (const kube::ApiError& error) {
    if (names_cluster(arguments)) throw;
    warnings.push_back(fmt::format("the operator's ledger was not read: {}", error.what()));
  }
  return holdings;
}

/// Does the operator's part, where none is installed.
void lift_marks(const Holdings& holdings, const Strings& names) {
  for (const handoff::Hold& hold : holdings.holds) {
    if (!contains(names, hold.node) || !(hold.labelled || hold.tainted)) continue;
    holdings.cluster->modify(kube::kNodes, {"", hold.node},
                             [](Doc& node) { merge_into(node, handoff::patch_for(node, {})); });
  }
}

void release_parts(const Holdings& holdings, const Strings& names) {
  const std::set<std::string> held = handoff::held_nodes(holdings.holds);
  for (const std::string& name : names) {
    if (!held.contains(name) && !lists_part(holdings.stored, name) && !lists_part(holdings.drained, name))
      throw InvalidInput("--release: {} is not convicted", name);
  }
  // What may be refused comes first, so that the test is not forgotten while its node stays out.
  Strings drained = names;
  std::erase_if(drained, [&](const std::string& name) { return !lists_part(holdings.drained, name); });
  resume_nodes(slurm::Client(), drained);
  if (std::ranges::any_of(names, [&](const std::string& name) { return held.contains(name); })) {
    handoff::change_ledger(*holdings.cluster, holdings.ledger_namespace, [&](handoff::Holds& holds) {
      for (handoff::Hold& hold : holds) hold.released = hold.released || contains(names, hold.node);
    });
    if (install::find_operators(*holdings.cluster, holdings.ledger_namespace).empty())
      lift_marks(holdings, names);
  }
  history::Convictions stored = holdings.stored;
  std::erase_if(stored, [&](const Conviction& one) { return !contains(names, one.name); });
  if (!stored.empty()) ConvictionStore(StateFolder::from_environment()).release(stored);
}

/// Each charge once, from the place that knows most about it.
Doc list_holdings(const Holdings& holdings) {
  Doc list = Doc::array();
  const auto add = [&](const Conviction& one, Doc entry) {
    const auto same = [&](const Conviction& charge) { return charge.same_charge(one); };
    entry.set("kind", name_of(one.kind));
    entry.set("name", one.name);
    if (one.is_of_node()) entry.set("node", one.name);
    if (one.since == Time()) entry.erase("sinceMs");
    entry.set("drained", std::ranges::any_of(holdings.drained, same));
    list.push(std::move(entry));
  };
  history::Convictions listed;
  for (const handoff::Hold& hold : holdings.holds) {
    Conviction& charge = listed.emplace_back(hold.standing().at(0));
    charge.since = hold.since;
    add(charge, to_doc(hold));
  }
  for (const history::Convictions* source : {&holdings.stored, &holdings.drained}) {
    for (const Conviction& one : *source) {
      if (std::ranges::none_of(listed, [&](const Conviction& other) { return other.same_charge(one); }))
        add(one, to_doc(one));
    }
    listed.insert(listed.end(), source->begin(), source->end());
  }
  return list;
}

std::string conviction_line(const Doc& entry) {
  std::string line = fmt::format("{}{}: {} in {}", entry.has("node") ? "" : entry["kind"].text() + " ",
                                 entry["name"].text(), entry["reason"].text(), entry["category"].text());
  if (entry.has("sinceMs")) line += ", since " + format_time(from_doc<Time>(entry["sinceMs"]));
  if (entry.has("run")) line += ", run " + entry["run"].text();
  for (const auto& [key, words] : {std::pair("drained", "drained"),
                                   {"labelled", "labelled"},
                                   {"tainted", "tainted"},
                                   {"announced", "sent to NVSentinel"},
                                   {"released", "being released"}}) {
    if (entry[key].boolean()) line += fmt::format(", {}", words);
  }
  return entry["message"].text().empty() ? line : line + ": " + entry["message"].text();
}

int run_convictions(const Arguments& arguments) {
  Strings warnings;
  Holdings holdings = read_holdings(arguments, warnings);
  print_warnings(warnings);
  if (arguments.has("--release")) {
    release_parts(holdings, expand_hostlist(arguments.value("--release")));
    holdings = read_holdings(arguments, warnings);
  }
  const Doc list = list_holdings(holdings);
  if (wants_json(arguments)) {
    print_json(Doc::object({{"convictions", list}}));
    return kExitPassed;
  }
  if (list.items().empty()) print_result("No part stands convicted.\n");
  for (const Doc& entry : list.items()) print_result(printable(conviction_line(entry)) + "\n");
  return kExitPassed;
}

}  // namespace

Subcommand convictions_command() {
  std::vector<Parameter> parameters = cluster_flags();
  parameters.back().help = "Default: where the operator is";
  parameters.push_back(value_flag("--backend", "NAME",
                                  "Only those of this backend; by default those of all real ones",
                                  {"local", "ssh", "slurm", "kubernetes", "command", "sim"}));
  parameters.push_back(
      value_flag("--release", "NAMES", "End their convictions without a test, and put them back in service"));
  parameters.push_back(output_parameter());
  return {.name = "convictions",
          .summary = "List the parts that stand convicted, or release some by hand",
          .parameters = parameters,
          .run = run_convictions,
          .examples = "  muster convictions\n  muster convictions --release 'gpu[03,07]'"};
}

}  // namespace muster::cli
