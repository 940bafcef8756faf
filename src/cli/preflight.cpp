#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "cli/kubernetes_runs.h"
#include "cli/layout_flags.h"
#include "cli/output.h"
#include "cli/preparation.h"
#include "cli/progress.h"
#include "cli/subcommands.h"
#include "features/preflight/slurm_step.h"
#include "features/preflight/workflow.h"
#include "formats/doc/write.h"
#include "run/history/convictions.h"
#include "run/journal/sqlite_journal.h"
#include "run/prepare/finish.h"
#include "run/prepare/stored_history.h"

namespace muster::cli {
namespace {

/// cpu, gpu or nccl: the programs that a category runs. Each group brings its own collective.
std::string family_of(const std::string& category) {
  for (const char* family : {"cpu", "gpu", "nccl"}) {
    for (const std::string& collective : all_names<Pattern>()) {
      if (category == fmt::format("communication/{}-{}", family, collective)) return family;
    }
  }
  throw InvalidInput(
      "--category: '{}' is no collective; give communication/gpu-all-reduce, cpu-all-reduce "
      "or nccl-all-reduce",
      printable(category));
}

preflight::PreflightSettings chosen_preflight_settings(const Arguments& arguments) {
  // A step's tasks start together, with no image to pull.
  preflight::PreflightSettings settings{.peer_timeout = std::chrono::seconds(60)};
  preflight::apply_variables(own_environment(), settings);
  for (const preflight::PreflightSetting& setting : preflight::preflight_settings()) {
    if (arguments.has(setting.flag))
      setting.apply(setting.flag, setting.value_name.empty() ? "true" : arguments.value(setting.flag),
                    settings);
  }
  if (!arguments.has("--category")) return settings;
  const DeviceKind device =
      family_of(arguments.value("--category")) == "cpu" ? DeviceKind::kCpu : DeviceKind::kGpu;
  if (settings.device != DeviceKind::kAny && settings.device != device)
    throw InvalidInput("--device and --category disagree");
  settings.device = device;
  return settings;
}

std::string category_to_run(const Arguments& arguments, const preflight::PreflightSettings& settings) {
  // The simulator plays nccl-tests' slow start too, which would use up the budget.
  std::string family(chosen_backend(arguments).simulated ? "gpu" : chosen_backend(arguments).collectives);
  if (settings.device != DeviceKind::kAny) family = name_of(settings.device);
  if (arguments.has("--category")) family = family_of(arguments.value("--category"));
  return fmt::format("communication/{}-all-reduce", family);
}

void print_preflight(const preflight::PreflightResult& result, const Arguments& arguments) {
  const preflight::PreflightSummary& summary = result.summary;
  if (summary.result == Outcome::kCouldNotTest || (summary.result == Outcome::kFailed && !summary.blocked)) {
    print_notice(summary.blocked ? "muster: " : "muster: warning: ",
                 (summary.result == Outcome::kCouldNotTest && !summary.refused ? "could not test: " : "") +
                     summary.message);
  }
  if (summary.refused && summary.blocked) return;
  print_result(wants_json(arguments) ? to_pretty_json(preflight::result_as_json(result))
                                     : preflight::result_as_text(result, takes_colour(STDOUT_FILENO)));
}

void offer_map(const GroupMap& map, const Arguments& arguments) {
  try {
    if (arguments.has("--write-map"))
      write_file(arguments.value("--write-map"), to_pretty_json(map_to_doc(map)));
  } catch (const CouldNotTest& error) {
    throw InvalidInput("--write-map: {}", error.what());
  }
}

/// The parameters of a run that say where a preflight runs, outside a Slurm step.
std::vector<Parameter> placing_parameters() {
  std::vector<Parameter> parameters = run_parameters();
  std::erase_if(parameters, [](const Parameter& parameter) {
    const bool about_test = parameter.group == "What to test" || parameter.group == "Options";
    return (about_test && !contains(Strings{"--node-list", "--env", "--catalog"}, parameter.names)) ||
           parameter.names.starts_with("--drain");
  });
  for (Parameter& parameter : parameters) parameter.group = "Where to run, outside a Slurm step";
  return parameters;
}

int check_slurm_step(const Arguments& arguments, const preflight::PreflightSettings& settings,
                     bool first_task) {
  for (const Parameter& parameter : placing_parameters()) {
    if (arguments.has(parameter.names))
      throw InvalidInput("{} needs --backend; in a Slurm step the step's own nodes are tested",
                         parameter.names);
  }
  if (arguments.has("--category") && family_of(arguments.value("--category")) == "nccl")
    throw InvalidInput("--category: a Slurm step runs muster's own probe; give communication/gpu-all-reduce");
  preflight::Meeting meeting =
      preflight::meeting_of_step(own_environment(), chosen_layout(arguments), settings);
  meeting.seat = [&, seat = meeting.seat](const preflight::Arrivals& arrivals) {
    preflight::SeatedMap seated = seat(arrivals);
    seated.map.gang = meeting.gang;
    seated.map.attempt = meeting.attempt;
    offer_map(seated.map, arguments);
    return seated;
  };
  const auto publish = [&](const preflight::PreflightResult& result, bool whole) {
    if (whole) print_preflight(result, arguments);
  };
  const auto say = [&](const std::string& line) {
    if (first_task && !arguments.has("--quiet")) print_notice("muster: ", line);
  };
  return preflight::attend({[&]() -> const preflight::Meeting& { return meeting; }, publish, say}, settings);
}

/// For each member. One that is in no cohort, since it is down or has lost GPUs, counts as the first
/// cohort's.
std::vector<int> one_rank_per_gpu(const Roster& roster, const WorkflowSpec& resolved) {
  std::map<std::string, int> gpus;
  for (const Cohort& cohort : resolved.cohorts) {
    for (const std::string& node : nodes_of(cohort)) gpus[node] = cohort.gpus_per_node;
  }
  std::vector<int> counts;
  counts.reserve(roster.members.size());
  for (const GangMember& member : roster.members)
    counts.push_back(
        std::max(gpus.try_emplace(member.name, resolved.cohorts[0].gpus_per_node).first->second, 1));
  return counts;
}

/// Replaces the run's one workflow, which says which nodes can run what, by the preflight of those nodes.
void make_preflight(Run& run, const JobLayout& layout, const Arguments& arguments,
                    const preflight::PreflightSettings& settings) {
  WorkflowSpec resolved = std::move(run.workflows.at(0).spec);
  const Conclusion& known = resolved.before_launch;
  Strings names = nodes_of(resolved);
  for (const Untested& node : known.untested) names.push_back(node.name);
  for (const Finding& finding : known.findings) names.push_back(finding.name);
  std::ranges::sort(names, natural_less);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  GroupMap map{.roster = roster_of_nodes(names, run.cluster, arguments)};
  if (resolved.cohorts.empty())
    throw preflight::MembersMissing(
        names, known.untested.empty() ? "no node can run the test" : known.untested[0].message);

  const Cohort& base = resolved.cohorts[0];
  if (settings.ranks_per_node > 0) {
    assign_ranks_in_blocks(map.roster, settings.ranks_per_node);
  } else {
    assign_ranks_in_blocks(map.roster, one_rank_per_gpu(map.roster, resolved));
  }
  map.tree = build_tree(layout, map.roster);
  offer_map(map, arguments);
  for (const Untested& node : known.untested) run.cluster.find(node.name)->not_ready = node.message;
  for (const Finding& finding : known.findings) run.cluster.find(finding.name)->not_ready = finding.message;
  std::ranges::transform(map.roster.members, names.begin(), &GangMember::name);
  WorkflowSpec& workflow = run.workflows[0].spec =
      preflight::plan_preflight(map, names, run.cluster, base, settings);
  workflow.played = resolved.played;
  workflow.before_launch.untested.clear();
  workflow.before_launch.add(known);
}

preflight::PreflightResult check_on_backend(const Arguments& arguments,
                                            const preflight::PreflightSettings& settings) {
  if (!arguments.has("--backend") && own_environment().contains("SLURM_JOB_ID"))
    throw InvalidInput("inside a Slurm job, run it as a step: srun --ntasks-per-node 1 muster preflight ...");
  if (is_on_kubernetes(arguments))
    throw InvalidInput(
        "on Kubernetes the operator's webhook adds the check to a job's pods: install the chart with "
        "preflight.enabled=true");
  const JobLayout layout = chosen_layout(arguments);
  const StateFolder state = StateFolder::from_environment();
  auto [run, backend] =
      prepare_run(arguments, Contact::kOpenBackend, [&](const Arguments& /*given*/, Certification& request) {
        request.categories.at(0).category = category_to_run(arguments, settings);
        request.name = kPreflightCategory;
        request.deadline = settings.budget;
      });
  make_preflight(run, layout, arguments, settings);
  run.header.id = state.add_run(current_time());
  run.header.started = backend->now();
  SqliteJournal journal = SqliteJournal::create(state.folder_of(run.header.id), run);
  ProgressDisplay progress;
  const auto observer = [&](const Run& so_far, const Changes& changes, Time now) {
    if (!arguments.has("--quiet")) progress.update(so_far, changes, now);
  };
  run = finish_run(std::move(run), *backend, journal, StoredHistory(print_warnings), nullptr, observer);
  preflight::PreflightResult result = preflight::result_of(run, settings);
  // Only the budget may end a check early and leave it a pass; a journal that cannot be written may not.
  if (const auto& halt = run.status.halt;
      halt && halt->reason == Reason::kInterrupted && result.summary.result == Outcome::kPassed)
    throw CouldNotTest(halt->message);
  const Verdict verdict = judge_run(run);
  // The result's findings name groups in place of their jobs.
  for (size_t i = 0; i < result.summary.findings.size(); ++i) {
    result.summary.findings[i].reproduce =
        history::retest_command(run.workflows[0].spec, verdict.workflows[0].conclusion.findings.at(i));
  }
  return result;
}

int run_preflight(const Arguments& arguments) {
  Environment env = own_environment();
  const bool in_step = !arguments.has("--backend") && preflight::is_slurm_step(env);
  const bool prints = !in_step || env["SLURM_PROCID"] == "0";
  preflight::PreflightSettings settings;
  preflight::PreflightResult result;
  try {
    settings = chosen_preflight_settings(arguments);
    if (in_step) return check_slurm_step(arguments, settings, prints);
    result = check_on_backend(arguments, settings);
  } catch (const std::exception& error) {
    result = preflight::result_of(error, settings);
  }
  if (prints) print_preflight(result, arguments);
  return preflight::exit_status_of(result.summary);
}

}  // namespace

Subcommand preflight_command() {
  std::vector<Parameter> parameters = layout_parameters();
  for (const preflight::PreflightSetting& setting : preflight::preflight_settings()) {
    if (setting.flag.empty()) continue;
    parameters.push_back(
        {.names = setting.flag,
         .takes = setting.value_name.empty() ? Parameter::Takes::kNothing : Parameter::Takes::kOneValue,
         .value_name = setting.value_name,
         .help = setting.help});
  }
  append(parameters,
         {value_flag("--category", "DOMAIN/VARIANT",
                     "Whose programs run: communication/gpu-all-reduce, cpu-all-reduce or nccl-all-reduce"),
          value_flag("--write-map", "FILE", "Writes who holds which rank, for the job's launcher"),
          switch_flag("-q,--quiet", "Show no progress"), output_parameter()});
  append(parameters, placing_parameters());
  return {
      .name = "preflight",
      .summary = "Test the groups that a job will communicate in, before it starts",
      .parameters = std::move(parameters),
      .run = run_preflight,
      .examples =
          "Examples:\n"
          "  srun --ntasks-per-node 1 muster preflight --framework megatron --tp 8 --pp 4 && srun train.sh\n"
          "  muster preflight --backend ssh --hosts 'gpu[01-08]' --group 'ep=rank / 32'\n"
          "  muster preflight --backend sim --inventory examples/sim-hgx.yaml --framework megatron --tp 8 "
          "--pp 4"};
}

}  // namespace muster::cli
