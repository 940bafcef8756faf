#include "features/nvlink/feed/adviser.h"

#include "features/nvlink/feed/health.h"
#include "features/nvlink/feed/results.h"
#include "formats/doc/fields.h"

namespace muster::nvlink {
namespace {

/// Made-up figures must not stand on a dashboard beside real GPUs.
std::vector<HostVerdict> verdicts_to_report(const Run& run, const Snapshot& snapshot) {
  std::vector<HostVerdict> verdicts = verdicts_of(run);
  if (reached_real_nodes(run.header)) return verdicts;
  std::set<std::string> modelled;
  for (const NvlinkDomain& domain : snapshot.domains) {
    if (domain.is_observed()) continue;
    for (const DomainGpu& gpu : domain.gpus) modelled.insert(gpu.host);
  }
  std::erase_if(verdicts, [&](const HostVerdict& verdict) { return !modelled.contains(verdict.host); });
  return verdicts;
}

class ControllerAdviser final : public FabricAdviser {
 public:
  explicit ControllerAdviser(ControllerEndpoint endpoint) : endpoint_(std::move(endpoint)) {}

  void prepare(Cluster& cluster) override {
    evidence_.emplace(Client(endpoint_).snapshot()).prepare(cluster);
  }
  void explain(WorkflowSpec& workflow) const override { evidence_.value().explain(workflow); }

  Changes settle(Run& run, Time since) override {
    Changes changes{.status = true};
    std::string undone = "NVLink was not checked again at the end";
    try {
      Client client(endpoint_);
      const Snapshot snapshot = client.snapshot();
      const bool finished = !run.status.halt && !run.workflows.empty() && run.workflows.back().conclusion;
      if (finished) {
        Conclusion& last = *run.workflows.back().conclusion;
        Conclusion news = FabricEvidence(snapshot).recheck(nodes_of(run));
        // An operator that crashed after this point settles a second time.
        std::erase_if(news.findings, [&](const Finding& one) {
          return std::ranges::any_of(last.findings,
                                     [&](const Finding& known) { return to_doc(known) == to_doc(one); });
        });
        last.add(news);
        changes.concluded_workflows.insert(run.workflows.size() - 1);
      }
      undone = "the partition controller's metrics do not show this run";
      client.record(traffic_of(run, since));
      if (finished) client.record(verdicts_to_report(run, snapshot));
    } catch (const std::runtime_error& error) {
      run.status.warnings.push_back(undone + ": " + error.what());
    }
    return changes;
  }

 private:
  ControllerEndpoint endpoint_;
  std::optional<FabricEvidence> evidence_;
};

}  // namespace

std::unique_ptr<FabricAdviser> adviser_for(const RunHeader& header) {
  const Doc* endpoint = header.backend_config.find(kFabricKey);
  return endpoint == nullptr ? nullptr
                             : std::make_unique<ControllerAdviser>(from_doc<ControllerEndpoint>(*endpoint));
}

}  // namespace muster::nvlink
