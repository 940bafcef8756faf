#include "cli/topology_sync.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/poller.h"
#include "cli/cluster_flags.h"
#include "cli/fabric_flags.h"
#include "cli/output.h"
#include "cli/topology_flags.h"
#include "features/topology_sync/follower.h"
#include "features/topology_sync/node_labels.h"
#include "features/topology_sync/slurm_file.h"
#include "formats/doc/write.h"
#include "model/cluster/topology/sources.h"

namespace muster::cli {
namespace {

/// A follower tries again by itself, and has other work meanwhile.
Duration sync_patience(const Arguments& arguments) {
  return std::chrono::seconds(arguments.has("--once") ? 30 : 1);
}

topology_sync::SlurmFileSettings chosen_slurm_file(const Arguments& arguments, const Strings& paths) {
  if (arguments.value("--format") == "hypernodes") throw InvalidInput("HyperNodes come from topology write");
  if (arguments.value("--format") == "labels") throw InvalidInput("sync writes labels with --to kubernetes");
  topology_sync::SlurmFileSettings settings{
      .path = arguments.value("--slurm-file"),
      .form = enum_from<topology::SlurmForm>(arguments.value("--format")),
      .style = chosen_slurm_style(arguments),
      .source_paths = paths};
  if (!arguments.has("--no-reconfigure")) {
    settings.client.emplace(sync_patience(arguments));
  } else if (settings.path.empty() || !settings.form) {
    throw InvalidInput("--no-reconfigure asks Slurm nothing, so it needs --slurm-file and --format");
  }
  return settings;
}

topology_sync::Schedulers chosen_schedulers(const Arguments& arguments, const Strings& paths) {
  const Strings names = arguments.all("--to");
  if (names.empty()) throw InvalidInput("topology sync needs --to slurm or --to kubernetes");
  std::vector<Parameter> for_slurm = slurm_style_parameters();
  for (const char* flag : {"--format", "--slurm-file", "--no-reconfigure"})
    for_slurm.push_back({.names = flag});
  for (const Parameter& flag : for_slurm) {
    if (arguments.has(flag.names) && !contains(names, "slurm"))
      throw InvalidInput(flag.names + " is for --to slurm");
  }
  topology_sync::Schedulers schedulers;
  if (contains(names, "kubernetes")) {
    const kube::Client client(kube::load_config(chosen_cluster(arguments)));
    schedulers.push_back(
        topology_sync::follow_in_node_labels(client.with_patience(sync_patience(arguments))));
  }
  if (contains(names, "slurm"))
    schedulers.push_back(topology_sync::follow_in_slurm(chosen_slurm_file(arguments, paths)));
  return schedulers;
}

}  // namespace

std::vector<Parameter> sync_parameters() {
  return {{.names = "--to",
           .takes = Parameter::Takes::kManyValues,
           .value_name = "SCHEDULER",
           .help = "Who follows the sources",
           .choices = {"slurm", "kubernetes"}},
          switch_flag("--once", "Bring it up to date, and exit"),
          value_flag("--slurm-file", "FILE", "The file to keep (default: the one that Slurm reads)"),
          switch_flag("--no-reconfigure", "Only keep the file, and run no Slurm command")};
}

int sync_topology(const Arguments& arguments) {
  const Strings paths = source_paths(arguments);
  if (paths.empty() && !arguments.has("--fabric"))
    throw InvalidInput("name a source: --fabric ADDR, or --inventory FILE");
  if (contains(paths, "-") && !arguments.has("--once"))
    throw InvalidInput("standard input cannot be followed; add --once");
  topology_sync::Feed feed(
      hosts_as_source(arguments), paths,
      arguments.has("--fabric") ? std::optional(chosen_fabric(arguments)) : std::nullopt);
  const topology_sync::Schedulers schedulers = chosen_schedulers(arguments, paths);
  const topology_sync::Listener listener{
      .synced =
          [&](const std::string& scheduler, const std::string& change) {
            const std::string time = format_time(current_time());
            const std::string message = change.empty() ? "up to date" : change;
            const Doc event = Doc::object(
                {{"time", time}, {"to", scheduler}, {"changed", !change.empty()}, {"message", message}});
            print_result((wants_json(arguments)
                              ? to_json(event)
                              : fmt::format("{} {}: {}", time, scheduler, printable(message))) +
                         "\n");
          },
      .warn = [](const std::string& message) { print_notice("warning: ", message); }};
  if (arguments.has("--once")) {
    topology_sync::sync_once(feed, schedulers, listener);
  } else {
    catch_interrupts();
    topology_sync::keep_in_sync(feed, schedulers, listener);
  }
  return kExitPassed;
}

}  // namespace muster::cli
