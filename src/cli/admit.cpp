#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/hostlist.h"
#include "base/poller.h"
#include "cli/fabric_flags.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "features/nvlink/admit/slurm_job.h"
#include "formats/doc/fields.h"

namespace muster::cli {
namespace {

constexpr int kMostDemanded = 10'000'000;

nvlink::CliqueMap cliques_in(const nvlink::Snapshot& snapshot, const Arguments& arguments) {
  return nvlink::map_cliques(nvlink::hosts_of(snapshot), arguments.has("--healthy"));
}

int print_admission(const nvlink::Admission& admission, const Arguments& arguments) {
  const char* result = admission.admitted ? "admitted" : "refused";
  Doc cliques = Doc::array();
  for (const nvlink::HostClique& clique : admission.cliques)
    cliques.push(
        Doc::object({{"name", clique.name}, {"nodes", to_doc(clique.hosts)}, {"gpus", clique.gpus}}));
  if (wants_json(arguments)) {
    print_json(Doc::object({{"result", result}, {"message", admission.message}, {"cliques", cliques}}));
  } else {
    print_result(fmt::format("{}: {}\n", result, printable(admission.message)));
  }
  return admission.admitted ? kExitPassed : kExitFailed;
}

nvlink::RefusedJob chosen_job(const Arguments& arguments) {
  return {slurm::Client(std::chrono::seconds(10)), arguments.value("--job")};
}

/// The verdict stands whether or not the job hears of it.
void tell_job(const Arguments& arguments, const std::string& why) {
  try {
    if (arguments.has("--job")) chosen_job(arguments).tell(why);
  } catch (const std::runtime_error& error) {
    print_notice("warning: the job was not told why: ", error.what());
  }
}

int admit_allocation(nvlink::Client& client, const Arguments& arguments) {
  const Strings nodes = expand_hostlist(arguments.value("--nodes"));
  if (nodes.empty()) throw InvalidInput("--nodes names no node");
  const bool rerouting = arguments.has("--reroute");
  nvlink::Admission admission;
  try {
    if (rerouting) {
      nvlink::RefusedJob refused = chosen_job(arguments);
      if (!refused.await_requeue()) return print_admission({.message = "the job has ended"}, arguments);
      return print_admission({true, refused.reroute(cliques_in(client.snapshot(), arguments), nodes)},
                             arguments);
    }
    admission = nvlink::admit_nodes(cliques_in(client.snapshot(), arguments), nodes);
  } catch (const CouldNotTest& error) {
    // Nobody sees what a hook prints.
    const char* what = rerouting ? "its nodes were not in one NVLink clique, and it cannot be re-routed"
                                 : "its NVLink clique cannot be checked";
    tell_job(arguments, fmt::format("{}: {}", what, error.what()));
    throw;
  }
  const int status = print_admission(admission, arguments);
  if (!admission.admitted) tell_job(arguments, "refused, since " + admission.message);
  return status;
}

/// Returns the revision that the table shows.
uint64_t write_clique_table(nvlink::Client& client, const Arguments& arguments) {
  const nvlink::Snapshot snapshot = client.snapshot();
  replace_file(arguments.value("--table"), nvlink::clique_table(cliques_in(snapshot, arguments)));
  return snapshot.revision;
}

void keep_clique_table(nvlink::Client& client, const Arguments& arguments) {
  constexpr Duration kPause = std::chrono::milliseconds(500);
  catch_interrupts();
  std::optional<uint64_t> written;
  std::string trouble;
  while (interrupt_signal() == 0) {
    try {
      if (written && !client.wait_for_change(*written, kPause)) continue;
      written = write_clique_table(client, arguments);
      print_notice("", fmt::format("wrote {} at revision {}", arguments.value("--table"), *written));
      trouble.clear();
    } catch (const CouldNotTest& error) {
      written.reset();
      if (std::exchange(trouble, error.what()) != error.what())
        print_notice("warning: the table stays as it is: ", trouble);
      Poller pause;
      pause.wake_by(current_time() + kPause);
      pause.wait();
    }
  }
}

void check_admit_flags(const Arguments& arguments) {
  const std::array modes = {arguments.has("--nodes"),
                            arguments.has("--gpus") || arguments.has("--node-count"),
                            arguments.has("--table")};
  if (std::count(modes.begin(), modes.end(), true) != 1)
    throw InvalidInput("give one of: --nodes LIST; --gpus N or --node-count N; --table FILE");
  require_flag_with(arguments, "--nodes", {"--job"});
  require_flag_with(arguments, "--job", {"--reroute"});
  require_flag_with(arguments, "--table", {"--watch"});
  if (arguments.has("--table") && (!std::filesystem::path(arguments.value("--table")).has_filename() ||
                                   std::filesystem::is_directory(arguments.value("--table"))))
    throw InvalidInput("--table takes the name of a file");
  count_flag(arguments, "--job");
}

int run_admit(const Arguments& arguments) {
  check_admit_flags(arguments);
  const nvlink::Demand demand{count_flag(arguments, "--node-count", 1, kMostDemanded).value_or(1),
                              count_flag(arguments, "--gpus", 1, kMostDemanded).value_or(0)};
  nvlink::Client client(chosen_fabric(arguments, kServerFlags));
  if (arguments.has("--nodes")) return admit_allocation(client, arguments);
  if (!arguments.has("--table"))
    return print_admission(nvlink::admit_demand(cliques_in(client.snapshot(), arguments), demand), arguments);
  if (arguments.has("--watch")) {
    keep_clique_table(client, arguments);
  } else {
    write_clique_table(client, arguments);
  }
  return kExitPassed;
}

}  // namespace

Subcommand admit_command() {
  std::vector<Parameter> parameters = {
      value_flag("--gpus", "N", "Does any clique have this many GPUs?"),
      value_flag("--node-count", "N", "Does any clique have this many nodes?"),
      value_flag("--nodes", "LIST", "Are these nodes in one clique?"),
      value_flag("--job", "ID", "If they are not, tell this Slurm job why"),
      switch_flag("--reroute", "Once Slurm has requeued that job, confine it to one clique, or hold it"),
      value_flag("--table", "FILE", "Write the cliques for job_submit.lua"),
      switch_flag("--watch", "Keep that file up to date"),
      switch_flag("--healthy", "Count a node with a degraded GPU as in no clique"),
      output_parameter()};
  append(parameters, fabric_flags(kServerFlags));
  return {.name = "admit",
          .summary = "Say whether a job gets one NVLink clique",
          .parameters = parameters,
          .run = run_admit,
          .examples =
              "  muster admit --gpus 8\n  muster admit --nodes 'gpu[01-04]'\n"
              "  muster admit --table /var/lib/muster/cliques --watch"};
}

}  // namespace muster::cli
