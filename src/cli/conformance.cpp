#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/poller.h"
#include "cli/cluster_flags.h"
#include "cli/conformance_flags.h"
#include "cli/output.h"
#include "cli/slurm_flags.h"
#include "cli/subcommands.h"
#include "features/conformance/evidence/evidence.h"
#include "features/conformance/sandbox.h"
#include "features/conformance/slurm_category.h"
#include "features/conformance/slurm_check.h"
#include "formats/markup/text_page.h"
#include "operator/install/installation.h"

namespace muster::cli {
namespace {

std::string record_as_text(const conformance::CheckRecord& record, const std::string& evidence) {
  using Style = TextPage::Style;
  const Ruling ruling = conformance::ruling_of(record);
  TextPage page(takes_colour(STDOUT_FILENO));
  if (ruling.outcome == Outcome::kPassed) page.line(0, "PASSED: " + ruling.message, Style::kGood);
  if (ruling.outcome == Outcome::kFailed) page.line(0, "FAILED: " + ruling.message, Style::kBad);
  if (ruling.outcome == Outcome::kCouldNotTest)
    page.line(0, "COULD NOT TEST: " + ruling.message, Style::kDoubtful);
  if (!record.findings.empty()) page.heading("Started without their gang");
  for (const Finding& finding : record.findings)
    page.line(2, fmt::format("{} {}: {}", name_of(finding.kind), finding.name, finding.message));
  if (!ruling.conclusion.warnings.empty()) page.heading("Warnings");
  for (const std::string& warning : ruling.conclusion.warnings) page.line(2, "- " + warning);
  page.heading("Phases");
  std::vector<Strings> rows;
  rows.reserve(record.phases.size());
  for (const conformance::Phase& phase : record.phases)
    rows.push_back({std::string(name_of(phase.stage)), std::string(conformance::verdict_word(phase.outcome)),
                    phase.message});
  page.table(2, rows);
  if (!evidence.empty()) {
    page.line(0, "");
    page.line(0, "Evidence: " + evidence, Style::kFaint);
  }
  return page.take();
}

void print_record(const conformance::CheckRecord& record, const std::string& evidence,
                  const std::string& format) {
  if (format == "markdown") return print_result(conformance::as_markdown(record));
  if (format == "log") return print_result(conformance::as_e2e_log(record));
  if (format == "ctrf") return print_json(conformance::as_ctrf(record));
  if (format == "junit") return print_result(conformance::as_junit(record));
  if (format != "json") return print_result(record_as_text(record, evidence));
  Doc result = conformance::as_json(record);
  if (!evidence.empty()) result.add("evidence", evidence);
  print_json(result);
}

/// Found out before the check, and not after it.
void require_evidence_folder(const std::string& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  if (!std::filesystem::is_directory(folder, ignored) || access(folder.c_str(), W_OK) != 0)
    throw InvalidInput("--evidence: cannot write in '{}'", folder);
}

conformance::CheckRecord make_gang_check(const Arguments& arguments) {
  const bool slurm = checks_slurm(arguments);
  conformance::KubernetesCheck check = read_kubernetes_check(slurm ? Arguments() : arguments);
  const conformance::Timing pace = read_check_pace(arguments);
  if (arguments.has("--evidence")) require_evidence_folder(arguments.value("--evidence"));
  catch_interrupts();
  if (!slurm) {
    const kube::Client client(kube::load_config(chosen_cluster(arguments)));
    check.home = client.config().ns;
    if (const std::string own = arguments.has("--image") ? "" : install::operator_image(client); !own.empty())
      check.image = own;
    return conformance::check_kubernetes(client, check, progress_printer(arguments));
  }
  BackendConfig config{.name = "slurm",
                       .inventory = arguments.value("--hosts"),
                       .inventory_source = arguments.has("--hosts") ? "--hosts" : ""};
  read_slurm_flags(arguments, config);
  conformance::CheckRecord record = conformance::check_slurm(config, {}, pace, progress_printer(arguments));
  if (arguments.has("--image"))
    record.warnings.emplace_back("--image has no effect: Slurm's jobs run in none");
  return record;
}

int run_gang_check(const Arguments& arguments) {
  conformance::CheckRecord record = make_gang_check(arguments);
  if (read_check_pace(arguments).submissions == 1)
    record.warnings.emplace_back("with --repeat 1, a scheduler that stops after its refusal still passes");
  int status = exit_status_of(conformance::ruling_of(record).outcome);
  std::string evidence;
  try {
    evidence = conformance::keep_evidence(record, arguments.value("--evidence"));
  } catch (const std::runtime_error& error) {
    record.warnings.push_back(fmt::format("the evidence was not kept: {}", error.what()));
    if (arguments.has("--evidence") && status == kExitPassed) {
      print_notice("muster: ", record.warnings.back());
      status = kExitCouldNotTest;
    }
  }
  print_record(record, evidence, arguments.value("--output"));
  return status;
}

int clean_after_checks(const Arguments& arguments) {
  if (checks_slurm(arguments))
    throw InvalidInput("a check on Slurm leaves nothing: its jobs end with its process");
  const kube::Client client(kube::load_config(chosen_cluster(arguments)));
  Doc deleted = Doc::array();
  for (const std::string& name : arguments.has("--namespace") ? arguments.all("--namespace")
                                                              : conformance::abandoned_sandboxes(client)) {
    conformance::delete_sandbox(client, name);
    deleted.push(name);
    if (!wants_json(arguments)) print_result(fmt::format("{} is deleted\n", name));
  }
  if (wants_json(arguments)) print_json(Doc::object({{"deleted", deleted}}));
  return kExitPassed;
}

int run_conformance(const Arguments& arguments) {
  if (!arguments.has("verb")) throw InvalidInput("conformance needs a verb: gang or clean");
  return arguments.value("verb") == "gang" ? run_gang_check(arguments) : clean_after_checks(arguments);
}

}  // namespace

Subcommand conformance_command() {
  return {.name = "conformance",
          .summary = "Prove that the scheduler starts a gang whole or not at all",
          .parameters = conformance_parameters(),
          .run = run_conformance,
          .examples =
              "  muster conformance gang --evidence ./evidence\n"
              "  muster conformance gang --scheduler kai --queue team-a\n"
              "  muster conformance gang --backend slurm --partition gpu"};
}

}  // namespace muster::cli
