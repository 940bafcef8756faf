#include "cli/past_runs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "cli/conviction_sources.h"
#include "cli/kubernetes_runs.h"
#include "cli/output.h"
#include "run/convictions/limit.h"
#include "run/history/only_failed.h"
#include "run/history/priors.h"
#include "run/journal/sqlite_journal.h"
#include "run/journal/state_folder.h"

namespace muster::cli {
namespace {

constexpr const char* kPastGroup = "Earlier runs";

std::set<std::string> recently_convicted(const RunHeader& like) {
  Strings warnings;
  const history::Convictions all = stored_convictions(warnings);
  print_warnings(warnings);
  return history::convicted_since(all, like, current_time() - std::chrono::days(30));
}

}  // namespace

Run load_stored_run(const std::string& wanted) {
  const StateFolder state = StateFolder::from_environment();
  return load_run(state.folder_of(state.find_run(wanted)));
}

void visit_stored_runs(size_t count, const std::function<void(const history::RunRecord&)>& visit) {
  const StateFolder state = StateFolder::from_environment();
  const Strings ids = state.run_ids();
  for (size_t i = ids.size() - std::min(ids.size(), count); i < ids.size(); ++i) {
    try {
      visit(history::record_of(load_run(state.folder_of(ids[i]))));
    } catch (const InvalidInput& error) {
      print_notice("warning: ", error.what());
    }
  }
}

Parameter tolerance_parameter() {
  return {.names = "--tolerance",
          .value_name = "SHARE",
          .help = "How much slower than before a figure may be (default 10%)"};
}

double read_tolerance(const Arguments& arguments) {
  return parse_percent(arguments.value("--tolerance", "10%"), "--tolerance") / 100;
}

std::vector<Parameter> PastRuns::parameters() {
  std::vector<Parameter> parameters = {
      {.names = "--only-failed",
       .takes = Parameter::Takes::kOptionalValue,
       .value_name = "[RUN]",
       .help = "Test again what did not pass that run; the latest by default"},
      {.names = "--baseline",
       .value_name = "RUN",
       .help = "Fail what is slower than like nodes were in that run"},
      tolerance_parameter(),
      {.names = "--priors",
       .takes = Parameter::Takes::kNothing,
       .help = "A diagnosis suspects first what was convicted in the last 30 days"}};
  for (Parameter& parameter : parameters) parameter.group = kPastGroup;
  return parameters;
}

PastRuns::PastRuns(const Arguments& arguments)
    : arguments_(arguments), tolerance_(read_tolerance(arguments)) {
  if (arguments.has("--tolerance") && !arguments.has("--baseline"))
    throw InvalidInput("--tolerance has no effect without --baseline");
  for (const char* flag : {"--baseline", "--priors"}) {
    if (arguments.has(flag) && is_on_kubernetes(arguments))
      throw InvalidInput(fmt::format("{} is not for a run on Kubernetes, which the operator plans", flag));
  }
  if (arguments.has("--baseline"))
    baseline_ = history::record_of(load_stored_run(arguments.value("--baseline")));
  if (!arguments.has("--only-failed")) return;
  if (arguments.has("--node-list")) throw InvalidInput("give only one of --only-failed and --node-list");
  failed_ = load_stored_run(arguments.value("--only-failed"));
  // With no backend named, this machine would play the cluster's nodes and pass them.
  if (failed_->header.backend != "local" && !arguments.has("--backend")) {
    throw InvalidInput(fmt::format("--only-failed: run {} was on --backend {}; give its flags again",
                                   failed_->header.id, failed_->header.backend));
  }
  if (failed_->header.backend_config.has(kFabricKey) && !arguments.has("--fabric")) {
    throw InvalidInput(fmt::format("--only-failed: run {} asked a partition controller; give --fabric again",
                                   failed_->header.id));
  }
}

void PastRuns::narrow(Certification& certification) const {
  if (!failed_) return;
  std::vector<CategoryRequest> burn_ins;
  std::ranges::copy_if(certification.categories, std::back_inserter(burn_ins),
                       [](const CategoryRequest& request) { return request.origin == "--duration"; });
  history::narrow_to_failed(*failed_, !arguments_.has("file") && !arguments_.has("--category"),
                            certification);
  for (const CategoryRequest& burn_in : burn_ins) {
    if (std::ranges::count(certification.categories, burn_in.category, &CategoryRequest::category) > 0)
      continue;
    certification.categories.push_back(burn_in);
    certification.warnings.push_back(
        fmt::format("--only-failed: {} takes no threshold or other option from run {}", burn_in.category,
                    failed_->header.id));
  }
  if (is_on_kubernetes(arguments_)) history::expect_unproven_nodes(*failed_, certification);
}

void PastRuns::inform(Run& run) const {
  if (failed_) {
    history::complete_narrowed(*failed_, baseline_.has_value(), run);
    // That run has already said which of its options have no effect.
    const std::string inherited = fmt::format("run {}: ", failed_->header.id);
    std::erase_if(run.header.warnings,
                  [&](const std::string& warning) { return warning.starts_with(inherited); });
  }
  if (baseline_) history::apply_baseline(*baseline_, tolerance_, run);
  if (!arguments_.has("--priors")) return;
  const auto diagnoses = [](const Workflow& workflow) { return workflow.spec.scale == Scale::kDiagnose; };
  if (std::ranges::none_of(run.workflows, diagnoses)) {
    run.header.warnings.emplace_back("--priors has no effect: nothing is diagnosed");
    return;
  }
  history::apply_priors(recently_convicted(run.header), run);
}

}  // namespace muster::cli
