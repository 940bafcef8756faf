#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/hostlist.h"
#include "base/poller.h"
#include "base/shell_words.h"
#include "cli/fabric_verbs.h"
#include "cli/output.h"
#include "features/nvlink/control/observer.h"
#include "features/nvlink/rpc/metrics_server.h"
#include "model/cluster/cluster.h"
#include "run/journal/state_folder.h"

namespace muster::cli {
namespace {

Strings listed_hosts(const Arguments& arguments, const std::string& flag) {
  if (!arguments.has(flag)) return {};
  Strings hosts = expand_hostlist(arguments.value(flag));
  if (hosts.empty()) throw InvalidInput(flag + " names no host");
  return hosts;
}

std::vector<nvlink::DomainDescription> modelled_domains(const Arguments& arguments) {
  require_flag_with(arguments, "--model", {"--hosts", "--clique-needs-reset"});
  if (arguments.has("--domains")) {
    if (arguments.has("--model")) throw InvalidInput("give either --model or --domains");
    const std::string path = arguments.value("--domains");
    return nvlink::read_descriptions(read_text_file(path), input_name(path));
  }
  if (!arguments.has("--model")) return {};
  auto descriptions = nvlink::describe_racks(arguments.value("--model"), listed_hosts(arguments, "--hosts"));
  for (nvlink::DomainDescription& description : descriptions)
    description.domain.clique_needs_reset = arguments.has("--clique-needs-reset");
  return descriptions;
}

struct Observing {
  nvlink::ObservedHosts hosts;
  nvlink::HostSource source;
  Duration interval;
};

Observing observed_hosts(const Arguments& arguments) {
  require_flag_with(arguments, "--observe", {"--ssh", "--read-with"});
  require_flag_with(arguments, "--observe-dir", {"--max-age"});
  Observing observing{.hosts = {listed_hosts(arguments, "--observe")},
                      .interval = duration_flag(arguments, "--interval", std::chrono::milliseconds(100))
                                      .value_or(std::chrono::seconds(15))};
  if (arguments.has("--observe-dir")) {
    if (arguments.has("--ssh") || arguments.has("--read-with"))
      throw InvalidInput("with --observe-dir no command is run, so --ssh and --read-with have no use");
    const std::string folder = arguments.value("--observe-dir");
    std::optional<Duration> age;
    if (arguments.value("--max-age") != "off")
      age = duration_flag(arguments, "--max-age").value_or(std::chrono::minutes(5));
    if (observing.hosts.names.empty())
      observing.hosts = {.names = nvlink::hosts_in_folder(folder), .with_earlier = true};
    observing.source = nvlink::folder_source(folder, age);
  } else {
    const Strings ssh = shell_split(arguments.value("--ssh", "ssh -o BatchMode=yes -o ConnectTimeout=10"));
    if (ssh.empty()) throw InvalidInput("--ssh is empty");
    observing.source =
        nvlink::command_source(ssh, arguments.value("--read-with", nvlink::kSmiScript),
                               std::max<Duration>(observing.interval, std::chrono::minutes(1)));
  }
  for (const std::string& host : observing.hosts.names) check_node_name(host);
  return observing;
}

nvlink::Listening listening_on(const Arguments& arguments, const std::string& flag, int port) {
  return {.address = nvlink::parse_address(arguments.value(flag, "127.0.0.1"), port),
          .tls = nvlink::read_tls_files(arguments.value("--tls-ca"), arguments.value("--tls-cert"),
                                        arguments.value("--tls-key")),
          .access = arguments.has("--access") ? std::optional(nvlink::Access(arguments.value("--access")))
                                              : std::nullopt};
}

}  // namespace

std::vector<Parameter> fabric_serve_parameters() {
  return grouped(
      "serve",
      {
          value_flag("--model", "NAME", "Model domains of this build", nvlink::model_names()),
          value_flag("--hosts", "LIST", "Their hosts, one domain after another"),
          switch_flag("--clique-needs-reset", "Their GPUs keep their old clique until they are reset"),
          value_flag("--domains", "FILE", "Model the domains that this file describes"),
          value_flag("--observe", "LIST", "Read the real GPUs of these hosts"),
          value_flag("--ssh", "CMD", "The client that reaches them, with its options"),
          value_flag("--read-with", "CMD",
                     "Runs there: 'muster-probe fabric' for NVML (default: nvidia-smi)"),
          value_flag("--observe-dir", "DIR", "Read each host's saved output from DIR/HOST instead"),
          value_flag("--max-age", "TIME|off", "After which such a file is no reading (default 5m)"),
          value_flag("--interval", "TIME", "Between readings of a host (default 15s)"),
          value_flag("--listen", "ADDR", "For gRPC (default 127.0.0.1:9370)"),
          value_flag("--metrics-listen", "ADDR", "For Prometheus (default 127.0.0.1:9372)"),
          switch_flag("--open-metrics", "Serve the metrics to anyone, without TLS, also beyond loopback"),
          value_flag("--access", "FILE", "The clients, with their roles and credentials"),
          value_flag("--state", "DIR", "Where the state is kept (default: fabric in the state folder)"),
          switch_flag("--forget-missing",
                      "Drop what is stored of GPUs that are no longer described or shown"),
      });
}

int serve_fabric(const FabricCall& call) {
  const Arguments& arguments = call.arguments;
  std::vector<nvlink::DomainDescription> descriptions = modelled_domains(arguments);
  const Observing observing = observed_hosts(arguments);
  if (descriptions.empty() && observing.hosts.names.empty())
    throw InvalidInput(
        "say what to serve: --model NAME, --domains FILE, --observe HOSTS or --observe-dir DIR");
  const nvlink::Listening calls = listening_on(arguments, "--listen", nvlink::kGrpcPort);
  nvlink::Listening scrapes = listening_on(arguments, "--metrics-listen", nvlink::kMetricsPort);
  nvlink::check_protection(calls);
  if (scrapes.address.is_loopback() || arguments.has("--open-metrics")) {
    scrapes = {.address = scrapes.address};
  } else {
    nvlink::check_protection(scrapes);
  }

  catch_interrupts();
  nvlink::PartitionController controller(
      std::move(descriptions), observing.hosts,
      arguments.has("--state") ? arguments.value("--state")
                               : StateFolder::from_environment().path() + "/fabric",
      arguments.has("--forget-missing") ? nvlink::Missing::kForget : nvlink::Missing::kRefuse,
      [](const std::string& line) { print_notice("", line); });
  std::optional<nvlink::Server> server(std::in_place, controller, calls);
  const auto metrics = nvlink::serve_metrics(controller, scrapes);
  const nvlink::Observer observer(controller, observing.source, observing.interval);
  print_result(fmt::format("grpc {}:{}\nmetrics {}:{}\n", calls.address.host, server->port(),
                           scrapes.address.host, metrics->port()));
  while (interrupt_signal() == 0) Poller().wait();
  server.reset();
  // All is on disk, and a host that does not answer would hold up the observer's end.
  _exit(kExitPassed);
}

}  // namespace muster::cli
