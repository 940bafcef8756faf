#include "features/nvlink/model/views.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/lookup.h"
#include "features/nvlink/model/members.h"
#include "features/nvlink/model/wiring.h"
#include "formats/doc/fields.h"
#include "formats/markup/text_page.h"

namespace muster::nvlink {
namespace {

/// Rows whose first cell is the domain, which is left out where there is only one.
void domain_table(TextPage& page, const Snapshot& snapshot, std::vector<Strings> rows) {
  if (snapshot.domains.size() == 1) {
    for (Strings& row : rows) row.erase(row.begin());
  }
  page.table(0, rows);
}

Doc list_unread(const Snapshot& snapshot, TextPage& page) {
  Doc hosts = Doc::array();
  for (const LoneHost& host : snapshot.lone_hosts) {
    page.line(0, fmt::format("unread: {}: {}", host.name, host.problem));
    hosts.push(Doc::object({{"name", host.name}, {"problem", host.problem}}));
  }
  return hosts;
}

Doc gpu_as_json(const NvlinkDomain& domain, const DomainGpu& gpu) {
  return Doc::object({{"name", gpu.name()},
                      {"domain", domain.name},
                      {"host", gpu.host},
                      {"index", gpu.index},
                      {"slot", gpu.slot},
                      {"uid", gpu.uid},
                      {"uuid", gpu.uuid},
                      {"partition", gpu.partition},
                      {"clique", gpu.clique},
                      {"resetPending", gpu.reset_pending},
                      {"links", to_doc(gpu.links)},
                      {"activeLinks", gpu.links ? Doc(gpu.active_links()) : Doc()},
                      {"downLinks", to_doc(gpu.down_links)},
                      {"health", name_of(gpu.health)},
                      {"problem", gpu.problem}});
}

Strings gpu_as_row(const NvlinkDomain& domain, const DomainGpu& gpu) {
  return {domain.name,
          gpu.name(),
          gpu.partition == kNoPartition ? "none" : std::to_string(gpu.partition),
          fmt::format("{}{}", gpu.clique, gpu.reset_pending ? " (reset pending)" : ""),
          gpu.links ? fmt::format("{}/{}", gpu.active_links(), *gpu.links) : "unknown",
          gpu.uuid,
          fmt::format("{}{}{}", name_of(gpu.health), gpu.problem.empty() ? "" : ": ", gpu.problem)};
}

std::set<const DomainGpu*> chosen_gpus(const Snapshot& snapshot, const Strings& members) {
  std::set<const DomainGpu*> chosen;
  for (const PartitionMember& member : parse_members(members)) {
    for (const LoneHost& host : snapshot.lone_hosts) {
      if (host.name == member.host) throw CouldNotTest("{} has not been read: {}", host.name, host.problem);
    }
    const GpuSelection one{
        .members = {member.host + (member.gpus.empty() ? "" : ":" + format_numbers(member.gpus))}};
    const NvlinkDomain& domain = snapshot.domains[find_domain(snapshot, "", one)];
    for (const size_t position : select_gpus(domain, one)) chosen.insert(&domain.gpus[position]);
  }
  return chosen;
}

}  // namespace

View view_domains(const Snapshot& snapshot) {
  Doc domains = Doc::array();
  std::vector<Strings> rows = {{"DOMAIN", "MODEL", "UUID", "HOSTS", "GPUS", "SWITCHES", "PARTITIONS",
                                "UNHEALTHY GPUS", "LINKS DOWN", "DRIFTED GPUS"}};
  for (const NvlinkDomain& domain : snapshot.domains) {
    const DomainCounts counts = counts_of(domain);
    domains.push(Doc::object({{"name", domain.name},
                              {"uuid", domain.uuid},
                              {"model", domain.model},
                              {"hosts", counts.hosts},
                              {"gpus", domain.gpus.size()},
                              {"switches", domain.switches},
                              {"linksPerSwitch", domain.links_per_switch},
                              {"portsPerSwitch", ports_per_switch(domain)},
                              {"partitions", domain.partitions.size()},
                              {"defaultClique", domain.default_clique},
                              {"cliqueNeedsReset", domain.clique_needs_reset},
                              {"unhealthyGpus", counts.unhealthy_gpus},
                              {"linksDown", counts.links_down},
                              {"gpusInNoPartition", counts.gpus_in_no_partition},
                              {"driftedGpus", to_doc(counts.drifted_gpus)}}));
    rows.push_back({domain.name, domain.model, domain.uuid.empty() ? "-" : domain.uuid,
                    std::to_string(counts.hosts), std::to_string(domain.gpus.size()),
                    domain.is_observed() ? "-" : std::to_string(domain.switches),
                    std::to_string(domain.partitions.size()), std::to_string(counts.unhealthy_gpus),
                    std::to_string(counts.links_down),
                    counts.drifted_gpus ? std::to_string(*counts.drifted_gpus) : "-"});
  }
  TextPage page(false);
  page.table(0, rows);
  Doc json = Doc::object(
      {{"revision", snapshot.revision}, {"domains", domains}, {"unreadHosts", list_unread(snapshot, page)}});
  return {std::move(json), page.take()};
}

View view_partitions(const Snapshot& snapshot) {
  Doc partitions = Doc::array();
  std::vector<Strings> rows = {{"DOMAIN", "ID", "NAME", "CLIQUE", "GPUS", "HEALTH", "MEMBERS"}};
  Strings unassigned;
  for (const NvlinkDomain& domain : snapshot.domains) {
    for (const Partition& partition : domain.partitions) {
      const Strings members = members_of(domain, partition.id);
      const auto gpus = std::ranges::count(domain.gpus, partition.id, &DomainGpu::partition);
      const std::string health(name_of(health_of(domain, partition.id)));
      partitions.push(Doc::object({{"domain", domain.name},
                                   {"id", partition.id},
                                   {"name", partition.name},
                                   {"default", partition.id == kDefaultPartition},
                                   {"clique", domain.clique_of(partition.id)},
                                   {"gpus", gpus},
                                   {"health", health},
                                   {"members", to_doc(members)}}));
      rows.push_back({domain.name, std::to_string(partition.id), partition.name,
                      std::to_string(domain.clique_of(partition.id)), std::to_string(gpus), health,
                      abridge(members)});
    }
    if (domain.uuid.empty()) continue;
    for (std::string& member : members_of(domain, kNoPartition)) unassigned.push_back(std::move(member));
  }
  TextPage page(false);
  domain_table(page, snapshot, std::move(rows));
  if (!unassigned.empty()) page.line(0, "in no partition: " + abridge(unassigned));
  return {Doc::object({{"partitions", partitions}, {"inNoPartition", to_doc(unassigned)}}), page.take()};
}

View view_gpus(const Snapshot& snapshot, const Strings& members) {
  const std::set<const DomainGpu*> chosen = chosen_gpus(snapshot, members);
  Doc gpus = Doc::array();
  std::vector<Strings> rows = {{"DOMAIN", "GPU", "PARTITION", "CLIQUE", "LINKS", "UUID", "HEALTH"}};
  for (const NvlinkDomain& domain : snapshot.domains) {
    for (const DomainGpu& gpu : domain.gpus) {
      if (!members.empty() && !chosen.contains(&gpu)) continue;
      gpus.push(gpu_as_json(domain, gpu));
      rows.push_back(gpu_as_row(domain, gpu));
    }
  }
  TextPage page(false);
  domain_table(page, snapshot, std::move(rows));
  Doc json = Doc::object({{"gpus", gpus}});
  if (members.empty()) json.add("unreadHosts", list_unread(snapshot, page));
  return {std::move(json), page.take()};
}

View view_links(const Snapshot& snapshot) {
  Doc switches = Doc::array();
  Doc links = Doc::array();
  std::vector<Strings> rows = {{"DOMAIN", "SWITCH", "TRAY", "PORTS", "UP", "LINKS FROM EACH GPU"}};
  Strings notes;
  for (const NvlinkDomain& domain : snapshot.domains) {
    for (int id = 0; id < domain.switches; ++id) {
      const int up = ports_up(domain, id);
      switches.push(Doc::object({{"domain", domain.name},
                                 {"id", id},
                                 {"tray", switch_tray(domain, id)},
                                 {"ports", ports_per_switch(domain)},
                                 {"portsUp", up}}));
      rows.push_back({domain.name, std::to_string(id), switch_tray(domain, id),
                      std::to_string(ports_per_switch(domain)), std::to_string(up),
                      std::to_string(domain.links_per_switch)});
    }
    for (const SwitchPort& port : ports_of(domain)) {
      const std::string gpu = domain.gpus[port.gpu].name();
      links.push(Doc::object({{"domain", domain.name},
                              {"gpu", gpu},
                              {"link", port.link},
                              {"switch", port.switch_id},
                              {"port", port.number},
                              {"up", port.up}}));
      if (!port.up) {
        notes.push_back(fmt::format("down: {} link {}, to {} switch {} port {}", gpu, port.link, domain.name,
                                    port.switch_id, port.number));
      }
    }
    if (domain.is_observed())
      notes.push_back(
          fmt::format("{}: real GPUs do not show their switches; `gpus` has their links", domain.name));
  }
  TextPage page(false);
  domain_table(page, snapshot, std::move(rows));
  for (const std::string& note : notes) page.line(0, note);
  Doc json = Doc::object({{"switches", switches}});
  json.add("links", std::move(links));
  return {std::move(json), page.take()};
}

View view_changes(const std::vector<Change>& changes) {
  TextPage page(false);
  for (const Change& change : changes) {
    page.line(0, fmt::format("{}  {}  {}  {}{}", change.revision, change.time, change.who,
                             change.domains.size() == 1 ? fmt::format("[{}] ", change.domains[0]) : "",
                             change.description));
  }
  return {Doc::object({{"changes", to_doc(changes)}}), page.take()};
}

}  // namespace muster::nvlink
