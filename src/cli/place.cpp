#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/cluster_flags.h"
#include "cli/layout_flags.h"
#include "cli/output.h"
#include "cli/place_inputs.h"
#include "cli/place_text.h"
#include "cli/subcommands.h"
#include "features/placement/emit/emit.h"
#include "features/placement/emit/pod_gangs.h"
#include "features/placement/placement_doc.h"
#include "formats/doc/fields.h"
#include "formats/doc/yaml_writer.h"
#include "model/groups/roster.h"

namespace muster::cli {
namespace {

void check_place_flags(const Arguments& arguments) {
  require_flag_with(arguments, "--emit", {"--queue", "--lossy"});
  require_flag_with(arguments, "--backend", {"--partition"});
  require_flag_with(arguments, "--nodes", {"--gpus-per-node"});
  for (const auto& [one, other] : {std::pair("--audit", "--emit"),
                                   {"--audit", "--nodes"},
                                   {"--emit", "--nodes"},
                                   {"--audit", "--min-available"},
                                   {"--emit", "--min-available"},
                                   {"--previous", "--nodes"}}) {
    if (arguments.has(one) && arguments.has(other)) throw InvalidInput("{} does not go with {}", one, other);
  }
  if (arguments.has("--emit") && arguments.value("--output", "text") != "text" && !wants_json(arguments))
    throw InvalidInput("--emit chooses no nodes, so it prints text or json");
}

Doc emission_to_doc(const placement::GangSpec& workload, const placement::Emission& emission) {
  Doc pods = Doc::array();
  for (size_t pod = 0; pod < workload.pods.size(); ++pod) {
    pods.push(Doc::object({{"name", workload.pods[pod].name},
                           {"labels", to_doc(emission.members[pod].labels)},
                           {"annotations", to_doc(emission.members[pod].annotations)}}));
  }
  Doc constraints = Doc::array();
  for (size_t index = 0; index < workload.constraints.size(); ++index) {
    const std::string& why = emission.not_propagated[index];
    Doc& entry = constraints.push(placement::judgement_to_doc(workload, {index, why.empty(), why}));
    for (const char* outcome : {"satisfied", "score"}) entry.erase(outcome);
  }
  return Doc::object({{"objects", Doc::array(emission.objects)},
                      {"pods", std::move(pods)},
                      {"constraints", std::move(constraints)}});
}

int print_emission(const Arguments& arguments, PlaceInputs& inputs) {
  const placement::GangSpec workload = inputs.workload();
  placement::Emission emission =
      placement::emit(workload, inputs.manifest(), from_doc<placement::EmitTarget>(arguments.value("--emit")),
                      arguments.value("--queue"), inputs.objects());
  Strings warnings = inputs.warnings;
  warnings.insert(warnings.end(), workload.warnings.begin(), workload.warnings.end());
  warnings.insert(warnings.end(), emission.warnings.begin(), emission.warnings.end());
  bool denied = false;
  for (size_t index = 0; index < workload.constraints.size(); ++index) {
    const placement::Constraint& constraint = workload.constraints[index];
    if (emission.not_propagated[index].empty()) continue;
    denied |= constraint.required && !arguments.has("--lossy");
    warnings.push_back(fmt::format("not propagated: {} {} one {}: {}", workload.name_of(constraint.group),
                                   constraint.required ? "requires" : "prefers", constraint.level.domain,
                                   emission.not_propagated[index]));
  }
  if (denied) emission.objects.clear();
  if (wants_json(arguments)) {
    Doc doc = emission_to_doc(workload, emission);
    doc.add("warnings", to_doc(warnings));
    doc.add("result", denied ? "refused" : "emitted");
    print_json(doc);
  } else {
    for (const std::string& warning : warnings) print_notice("warning: ", warning);
    for (const Doc& object : emission.objects) print_result("---\n" + to_yaml(object));
  }
  if (denied)
    print_notice("muster: ",
                 "nothing is emitted, since a required constraint would be lost; --lossy emits the rest");
  return denied ? kExitFailed : kExitPassed;
}

/// Standard output holds nothing but nodes, since it goes into a command line.
void print_placed_nodes(const std::string& format, const placement::GangSpec& workload,
                        const placement::Placement& placed) {
  if (!placed.refusal.empty()) {
    print_notice("muster: ", placed.refusal);
    return;
  }
  for (const std::string& miss : placement::misses_of(workload, placed)) print_notice("warning: ", miss);
  if (format == "nodelist") {
    print_result(placement::placement_to_doc(workload, placed)["nodeList"].text() + "\n");
    return;
  }
  std::string lines;
  for (const std::string& node : placed.nodes) lines += node.empty() ? "" : node + "\n";
  print_result(lines);
}

int run_place(const Arguments& arguments) {
  check_place_flags(arguments);
  PlaceInputs inputs(arguments);
  if (arguments.has("--emit")) return print_emission(arguments, inputs);
  const bool audit = arguments.has("--audit");
  const placement::GangSpec workload = inputs.workload();
  const auto scaling =
      arguments.has("--min-available") ? placement::Scaling::kAsFarAsFits : placement::Scaling::kWhole;
  placement::Placement placed = audit ? placement::audit_gang(workload, inputs.site())
                                      : placement::place_gang(workload, inputs.site(), scaling);
  if (audit) placement::check_pod_gangs(workload, inputs.running(), placed);
  placed.warnings.insert(placed.warnings.begin(), inputs.warnings.begin(), inputs.warnings.end());

  const bool good =
      placed.refusal.empty() && std::ranges::none_of(placed.judgements, [&](const auto& judgement) {
        return !judgement.satisfied && workload.constraints[judgement.constraint].required;
      });
  const char* result = !placed.refusal.empty() ? "refused"
                       : !good                 ? "violated"
                       : audit                 ? "satisfied"
                                               : "placed";
  const std::string format = arguments.value("--output", "text");
  if (format == "json") {
    Doc doc = Doc::object({{"result", result}});
    const Doc rest = placement::placement_to_doc(workload, placed);
    for (const auto& [key, value] : rest.members()) doc.add(key, value);
    print_json(doc);
    return good ? kExitPassed : kExitFailed;
  }
  for (const std::string& warning : placed.warnings) print_notice("warning: ", warning);
  if (format == "text") {
    const std::string figures =
        fmt::format(", {} of {}, score {:.2f}", placed.fit, count_of(placed.needed, "pod"), placed.score);
    print_result(placement_to_text(workload, placed, result + (placed.refusal.empty() ? figures : ""), good,
                                   takes_colour(STDOUT_FILENO)));
  } else {
    print_placed_nodes(format, workload, placed);
  }
  return good ? kExitPassed : kExitFailed;
}

std::vector<Parameter> place_parameters() {
  using enum Parameter::Takes;
  const char* cluster = "Cluster";
  const char* packing = "Constraints, in place of the pods' annotations";
  const char* other = "Other answers";
  return {
      {"file", kOneValue, "FILE",
       "A PodCliqueSet, JobSet, Job, LeaderWorkerSet, PyTorchJob, MPIJob or Pods; - for standard input"},
      {"--nodes", kOneValue, "N", "In place of FILE: a job of N whole nodes"},
      {"--gpus-per-node", kOneValue, "N", "The GPUs, and so the ranks, on each of them"},
      {"--topology", kManyValues, "FILE", "ClusterTopology or ClusterTopologyBinding objects"},
      {"--topology-name", kOneValue, "NAME", "The topology of a workload, or of constraints, that name none"},
      {"--min-available", kNothing, "",
       "Place a PodCliqueSet's minimum, and as many further replicas as fit"},
      {"--previous", kOneValue, "FILE", "Check that the PodCliqueSet is a valid update of this one"},
      {"-o,--output",
       kOneValue,
       "FORMAT",
       "nodelist is for sbatch -w; hostfile has a line for each pod, in rank order",
       "Options",
       {"text", "json", "nodelist", "hostfile"}},
      {"--backend",
       kOneValue,
       "NAME",
       "The live cluster to ask. Default: kubernetes, unless there is an --inventory",
       cluster,
       {"kubernetes", "slurm"}},
      {"--partition", kOneValue, "NAME",
       "On Slurm, whose idle nodes to choose from. Default: the default one", cluster},
      {"--inventory", kManyValues, "FILE", "The nodes, in any format that `muster topology` reads", cluster},
      {"--pods", kManyValues, "FILE", "What runs on them, as `kubectl get pods -A -o json` prints it",
       cluster},
      {"--exclude", kManyValues, "HOSTLIST", "Nodes to leave out", cluster},
      {"--ignore-convictions", kNothing, "", "Use nodes that earlier runs have convicted", cluster},
      {"--require", kOneValue, "DOMAIN", "The whole gang must lie within one", packing},
      {"--prefer", kOneValue, "DOMAIN", "It does if it can", packing},
      {"--pack", kManyValues, "KIND=DOMAIN[:preferred]",
       "The same for each group of a kind, such as ep=clique", packing},
      {"--rank-order", kOneValue, "ORDER", "How the launcher ranks pods. Default: index", packing,
       all_names<RankOrder>()},
      {"--audit", kNothing, "", "Judge where the workload's pods really run", other},
      {"--emit", kOneValue, "SCHEDULER", "Print the constraints as that scheduler takes them", other,
       all_names<placement::EmitTarget>()},
      {"--queue", kOneValue, "NAME", "Its queue", other},
      {"--lossy", kNothing, "", "Emit even if it cannot take a required constraint", other}};
}

}  // namespace

Subcommand place_command() {
  std::vector<Parameter> parameters = place_parameters();
  append(parameters, layout_parameters());
  append(parameters, cluster_flags());
  return {.name = "place",
          .summary = "Place a gang by topology, all or nothing, and explain the outcome",
          .parameters = parameters,
          .run = run_place,
          .examples =
              "  muster place serve.yaml --topology topology.yaml --inventory nodes.json\n"
              "  nodes=$(muster place --nodes 16 --require clique --backend slurm -o nodelist) &&\n"
              "    sbatch -w \"$nodes\" train.sh\n"
              "  kubectl get podcliqueset serve -o yaml | muster place - --audit\n"
              "  muster place train.yaml --emit kai --queue research | kubectl apply -f -"};
}

}  // namespace muster::cli
