#include "cli/fabric_feed.h"

#include <set>

#include "cli/fabric_flags.h"
#include "cli/output.h"
#include "features/nvlink/feed/results.h"
#include "formats/doc/fields.h"

namespace muster::cli {
namespace {

/// Made-up figures must not stand on a dashboard beside real GPUs.
std::vector<nvlink::HostVerdict> verdicts_to_report(const Run& run, const nvlink::Snapshot& snapshot) {
  std::vector<nvlink::HostVerdict> verdicts = nvlink::verdicts_of(run);
  if (reached_real_nodes(run.header)) return verdicts;
  std::set<std::string> modelled;
  for (const nvlink::NvlinkDomain& domain : snapshot.domains) {
    if (domain.is_observed()) continue;
    for (const nvlink::DomainGpu& gpu : domain.gpus) modelled.insert(gpu.host);
  }
  std::erase_if(verdicts,
                [&](const nvlink::HostVerdict& verdict) { return !modelled.contains(verdict.host); });
  return verdicts;
}

}  // namespace

std::optional<nvlink::FabricEvidence> consult_fabric(const Arguments& arguments, RunHeader& header) {
  for (const Parameter& flag : fabric_flags())
    require_flag_with(arguments, kFabricFlags.address, {flag.names});
  if (!arguments.has(kFabricFlags.address)) return std::nullopt;
  const nvlink::ControllerEndpoint endpoint = chosen_fabric(arguments);
  header.backend_config.set(kFabricKey, to_doc(endpoint));
  return nvlink::FabricEvidence(nvlink::Client(endpoint).snapshot());
}

void settle_with_fabric(Run& run, Journal& journal, Time since) {
  if (!run.header.backend_config.has(kFabricKey)) return;
  Changes changes{.status = true};
  std::string undone = "NVLink was not checked again at the end";
  try {
    nvlink::Client client(from_doc<nvlink::ControllerEndpoint>(run.header.backend_config[kFabricKey]));
    const nvlink::Snapshot snapshot = client.snapshot();
    const bool finished = !run.status.halt && !run.workflows.empty() && run.workflows.back().conclusion;
    if (finished) {
      run.workflows.back().conclusion->add(nvlink::FabricEvidence(snapshot).recheck(nodes_of(run)));
      changes.concluded_workflows.insert(run.workflows.size() - 1);
    }
    undone = "the partition controller's metrics do not show this run";
    client.record(nvlink::traffic_of(run, since));
    if (finished) client.record(verdicts_to_report(run, snapshot));
  } catch (const std::runtime_error& error) {
    run.status.warnings.push_back(undone + ": " + error.what());
  }
  try {
    journal.record(run, changes);
  } catch (const CouldNotTest& error) {
    print_notice("warning: ", error.what());
  }
}

}  // namespace muster::cli
