#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "cli/fabric_verbs.h"
#include "cli/output.h"
#include "features/nvlink/model/members.h"
#include "features/nvlink/model/tenancy.h"
#include "formats/doc/fields.h"

namespace muster::cli {
namespace {

using DeclaredLayouts = std::map<size_t, nvlink::PartitionLayout>;

std::vector<nvlink::Tenancy> read_tenant_file(const FabricCall& call) {
  const std::string& path = call.words[0];
  std::vector<nvlink::Tenancy> tenancies = nvlink::read_tenancies(read_text_file(path), input_name(path));
  for (nvlink::Tenancy& tenancy : tenancies) {
    if (tenancy.domain.empty()) tenancy.domain = call.domain();
    if (!call.domain().empty() && tenancy.domain != call.domain())
      throw InvalidInput("{} declares {}, and --domain is {}", input_name(path), tenancy.domain,
                         call.domain());
  }
  return tenancies;
}

void require_members_read(const nvlink::Snapshot& snapshot, const std::vector<nvlink::Tenancy>& tenancies) {
  for (const nvlink::Tenancy& tenancy : tenancies) {
    for (const nvlink::Tenant& tenant : tenancy.tenants) {
      for (const nvlink::PartitionMember& member : nvlink::parse_members(tenant.members)) {
        const auto lone = std::ranges::find(snapshot.lone_hosts, member.host, &nvlink::LoneHost::name);
        if (lone != snapshot.lone_hosts.end()) throw CouldNotTest("{}: {}", lone->name, lone->problem);
      }
    }
  }
}

/// Lists how the domains differ from what is declared. `done` is what has just been applied, if anything.
int report_drift(const FabricCall& call, const nvlink::Snapshot& snapshot, const DeclaredLayouts& layouts,
                 const Strings& done = {}) {
  Doc drift = Doc::array();
  Strings lines = done;
  size_t gpus = 0;
  bool observed = false;
  for (const auto& [position, layout] : layouts) {
    const nvlink::NvlinkDomain& domain = snapshot.domains[position];
    gpus += domain.gpus.size();
    observed |= domain.is_observed();
    for (const nvlink::DomainGpu& gpu : domain.gpus) {
      if (gpu.health == nvlink::Health::kUnknown) throw CouldNotTest("{}: {}", gpu.host, gpu.problem);
    }
    for (const nvlink::Difference& difference : nvlink::differences(domain, layout)) {
      drift.push(Doc::object({{"domain", domain.name},
                              {"kind", name_of(difference.kind)},
                              {"partition", difference.partition},
                              {"members", to_doc(difference.members)},
                              {"message", difference.words}}));
      lines.push_back(fmt::format("drift: {}: {}", domain.name, difference.words));
    }
  }
  const bool matches = drift.items().empty();
  if (matches && observed && !snapshot.lone_hosts.empty()) {
    const nvlink::LoneHost& lone = snapshot.lone_hosts[0];
    throw CouldNotTest("no GPU that was read has drifted, but {} may be in the domain too: {}", lone.name,
                       lone.problem);
  }
  if (matches)
    lines.push_back(fmt::format("no drift: all {} report the declared clique", count_of(gpus, "GPU")));
  std::string text;
  for (const std::string& line : lines) text += printable(line) + "\n";
  return call.show({Doc::object({{"result", matches ? "passed" : "failed"},
                                 {"revision", snapshot.revision},
                                 {"done", to_doc(done)},
                                 {"gpusChecked", gpus},
                                 {"drift", drift}}),
                    text},
                   matches ? kExitPassed : kExitFailed);
}

}  // namespace

int diff_fabric_tenants(const FabricCall& call) {
  const std::vector<nvlink::Tenancy> tenancies =
      call.words.empty() ? std::vector<nvlink::Tenancy>() : read_tenant_file(call);
  // A host that was never read is in no one domain's snapshot.
  const nvlink::Snapshot snapshot = call.connect().snapshot(tenancies.empty() ? call.domain() : "");
  require_members_read(snapshot, tenancies);
  if (!tenancies.empty()) return report_drift(call, snapshot, nvlink::plan_tenancies(snapshot, tenancies));
  DeclaredLayouts layouts;
  for (size_t i = 0; i < snapshot.domains.size(); ++i) {
    if (snapshot.domains[i].declared) layouts[i] = *snapshot.domains[i].declared;
  }
  if (layouts.empty()) throw InvalidInput("nothing has been applied yet, so diff needs a FILE");
  return report_drift(call, snapshot, layouts);
}

int apply_fabric_tenants(const FabricCall& call) {
  const std::vector<nvlink::Tenancy> tenancies = read_tenant_file(call);
  nvlink::Client client = call.connect();
  Strings done = {client.apply(tenancies).message};
  nvlink::Snapshot snapshot = client.snapshot(call.domain());
  if (call.arguments.has("--reset")) {
    for (const auto& [position, layout] : nvlink::plan_tenancies(snapshot, tenancies))
      done.push_back(client.reset(snapshot.domains[position].name, {}).message);
    snapshot = client.snapshot(call.domain());
  }
  return report_drift(call, snapshot, nvlink::plan_tenancies(snapshot, tenancies), done);
}

}  // namespace muster::cli
