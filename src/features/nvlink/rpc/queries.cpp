#include "features/nvlink/rpc/queries.h"

#include <algorithm>

#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/lookup.h"
#include "features/nvlink/model/wiring.h"

namespace muster::nvlink {
namespace {

/// An empty filter lets everything pass.
template <class Filter, class Value>
bool passes(const Filter& filter, const Value& value) {
  return filter.empty() || std::find(filter.begin(), filter.end(), value) != filter.end();
}

}  // namespace

void answer(const Snapshot& snapshot, const v1::Query& query, v1::DomainPropertiesReply& reply) {
  for (const NvlinkDomain* domain : domains_named(snapshot, query.domain()))
    write_message(*domain, *reply.add_domains());
}

void answer(const Snapshot& snapshot, const v1::Query& query, v1::DomainStateReply& reply) {
  reply.set_revision(snapshot.revision);
  for (const NvlinkDomain* domain : domains_named(snapshot, query.domain())) {
    const DomainCounts counts = counts_of(*domain);
    v1::DomainState& state = *reply.add_domains();
    state.set_name(domain->name);
    state.set_partitions(domain->partitions.size());
    state.set_unhealthy_gpus(counts.unhealthy_gpus);
    state.set_links_down(counts.links_down);
    state.set_gpus_in_no_partition(counts.gpus_in_no_partition);
    if (counts.drifted_gpus) state.set_drifted_gpus(*counts.drifted_gpus);
  }
}

void answer(const Snapshot& snapshot, const v1::Query& query, v1::ComputeNodesReply& reply) {
  for (const NvlinkDomain* domain : domains_named(snapshot, query.domain())) {
    v1::ComputeNode* node = nullptr;
    for (const DomainGpu& gpu : domain->gpus) {
      if (node == nullptr || node->hostname() != gpu.host) node = reply.add_nodes();
      node->set_hostname(gpu.host);
      node->set_slot_id(gpu.slot);
      node->set_domain(domain->name);
      node->add_gpu_uids(gpu.uid);
    }
  }
}

void answer(const Snapshot& snapshot, const v1::Query& query, v1::SwitchNodesReply& reply) {
  for (const NvlinkDomain* domain : domains_named(snapshot, query.domain())) {
    for (int id = 0; id < domain->switches; ++id) {
      v1::SwitchNode& chip = *reply.add_switches();
      chip.set_switch_id(id);
      chip.set_hostname(switch_tray(*domain, id));
      chip.set_ports(ports_per_switch(*domain));
      chip.set_ports_up(ports_up(*domain, id));
      chip.set_domain(domain->name);
    }
  }
}

void answer(const Snapshot& snapshot, const v1::GpuQuery& query, v1::GpusReply& reply) {
  for (const NvlinkDomain* domain : domains_named(snapshot, query.domain())) {
    for (const DomainGpu& gpu : domain->gpus) {
      if (passes(query.slot_ids(), static_cast<uint32_t>(gpu.slot)) && passes(query.hostnames(), gpu.host) &&
          (!query.has_partition_id() || query.partition_id() == static_cast<uint32_t>(gpu.partition)))
        write_message(*domain, gpu, *reply.add_gpus());
    }
  }
}

void answer(const Snapshot& snapshot, const v1::Query& query, v1::TopologyReply& reply) {
  for (const NvlinkDomain* domain : domains_named(snapshot, query.domain())) {
    for (const SwitchPort& port : ports_of(*domain)) {
      v1::Link& link = *reply.add_links();
      link.set_gpu_uid(domain->gpus[port.gpu].uid);
      link.set_gpu_link(port.link);
      link.set_switch_id(port.switch_id);
      link.set_switch_port(port.number);
      link.set_active(port.up);
      link.set_domain(domain->name);
    }
  }
}

void answer(const Snapshot& snapshot, const v1::Query& query, v1::PartitionCountReply& reply) {
  reply.set_count(0);
  for (const NvlinkDomain* domain : domains_named(snapshot, query.domain()))
    reply.set_count(reply.count() + domain->partitions.size());
}

void answer(const Snapshot& snapshot, const v1::Query& query, v1::PartitionIdsReply& reply) {
  for (const Partition& partition : snapshot.domains[find_domain(snapshot, query.domain())].partitions)
    reply.add_partition_ids(partition.id);
}

void answer(const Snapshot& snapshot, const v1::PartitionQuery& query, v1::PartitionsReply& reply) {
  for (const NvlinkDomain* domain : domains_named(snapshot, query.domain())) {
    const PartitionLayout layout = layout_of(*domain);
    for (const Partition& partition : layout.partitions) {
      if (passes(query.partition_ids(), static_cast<uint32_t>(partition.id)) &&
          passes(query.partition_names(), partition.name))
        write_message(*domain, layout, partition, *reply.add_partitions());
    }
  }
}

void answer(const Snapshot& snapshot, const v1::Query& query, v1::DomainsReply& reply) {
  reply.set_revision(snapshot.revision);
  for (const NvlinkDomain* domain : domains_named(snapshot, query.domain()))
    write_message(*domain, *reply.add_domains());
  if (!query.domain().empty()) return;
  for (const LoneHost& host : snapshot.lone_hosts) {
    v1::DomainsReply::LoneHost& entry = *reply.add_lone_hosts();
    entry.set_hostname(host.name);
    entry.set_problem(host.problem);
  }
}

}  // namespace muster::nvlink
