#include "features/nvlink/rpc/messages.h"

#include <algorithm>
#include <climits>
#include <map>

#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/members.h"

namespace muster::nvlink {
namespace {

static_assert(static_cast<int>(Code::kNotSupported) == v1::ReturnCode_MAX);
static_assert(static_cast<int>(Health::kNoNvlink) == v1::GpuHealth_MAX);
static_assert(static_cast<int>(PartitionHealth::kUnhealthy) == v1::PartitionHealth_MAX);

/// A number that is too large stays out of every range.
int narrowed(uint32_t number) { return static_cast<int>(std::min<uint32_t>(number, INT_MAX)); }

std::vector<int> narrowed(const google::protobuf::RepeatedField<uint32_t>& numbers) {
  std::vector<int> narrow;
  for (const uint32_t number : numbers) narrow.push_back(narrowed(number));
  return narrow;
}

Strings strings_of(const google::protobuf::RepeatedPtrField<std::string>& texts) {
  return {texts.begin(), texts.end()};
}

DomainGpu read_gpu(const v1::Gpu& message) {
  return {.uid = message.gpu_uid(),
          .uuid = message.uuid(),
          .host = message.hostname(),
          .slot = narrowed(message.location().slot_id()),
          .index = narrowed(message.index()),
          .partition = narrowed(message.partition_id()),
          .clique = narrowed(message.clique_id()),
          .reset_pending = message.reset_pending(),
          .links = message.has_nvlinks() ? std::optional(narrowed(message.nvlinks())) : std::nullopt,
          .down_links = narrowed(message.down_links()),
          .health = v1::GpuHealth_IsValid(message.health()) ? static_cast<Health>(message.health())
                                                            : Health::kUnknown,
          .problem = message.problem()};
}

PartitionLayout read_layout(const NvlinkDomain& domain,
                            const google::protobuf::RepeatedPtrField<v1::Partition>& messages) {
  PartitionLayout layout;
  std::map<uint64_t, int> places;
  for (const v1::Partition& message : messages) {
    layout.partitions.push_back({narrowed(message.partition_id()), message.partition_name()});
    for (const uint64_t uid : message.gpu_uids()) places[uid] = layout.partitions.back().id;
  }
  for (const DomainGpu& gpu : domain.gpus) layout.partition_of.push_back(places[gpu.uid]);
  return layout;
}

}  // namespace

void write_message(const NvlinkDomain& domain, v1::DomainProperties& message) {
  message.set_name(domain.name);
  message.set_cluster_uuid(domain.uuid);
  message.set_model(domain.model);
  message.set_compute_nodes(counts_of(domain).hosts);
  message.set_gpus(domain.gpus.size());
  message.set_switches(domain.switches);
  message.set_links_per_switch(domain.links_per_switch);
  message.set_default_clique_id(domain.default_clique);
  message.set_default_partition_id(kDefaultPartition);
  message.set_max_partition_id(kMaxPartitionId);
  message.set_clique_needs_reset(domain.clique_needs_reset);
}

void write_message(const NvlinkDomain& domain, const DomainGpu& gpu, v1::Gpu& message) {
  message.set_gpu_uid(gpu.uid);
  message.set_uuid(gpu.uuid);
  v1::Location& location = *message.mutable_location();
  location.set_chassis_id(1);
  location.set_slot_id(gpu.slot);
  location.set_host_id(1);
  location.set_gpu_id(gpu.index + 1);
  message.set_hostname(gpu.host);
  message.set_index(gpu.index);
  message.set_partition_id(gpu.partition);
  message.set_clique_id(gpu.clique);
  if (gpu.links) {
    message.set_nvlinks(*gpu.links);
    message.set_active_nvlinks(gpu.active_links());
  }
  message.set_health(static_cast<v1::GpuHealth>(gpu.health));
  message.set_problem(gpu.problem);
  message.set_reset_pending(gpu.reset_pending);
  message.set_domain(domain.name);
  for (const int link : gpu.down_links) message.add_down_links(link);
}

void write_message(const NvlinkDomain& domain, const PartitionLayout& layout, const Partition& partition,
                   v1::Partition& message) {
  const auto is_member = [&](const DomainGpu& gpu) {
    return layout.partition_of[&gpu - domain.gpus.data()] == partition.id;
  };
  message.set_partition_id(partition.id);
  message.set_partition_name(partition.name);
  for (const DomainGpu& gpu : domain.gpus) {
    if (is_member(gpu)) message.add_gpu_uids(gpu.uid);
  }
  message.set_is_default(partition.id == kDefaultPartition);
  message.set_state(v1::NMX_PARTITION_STATE_ACTIVE);
  message.set_health(static_cast<v1::PartitionHealth>(health_of(domain, partition.id)));
  message.set_clique_id(domain.clique_of(partition.id));
  for (const std::string& member : members_where(domain.gpus, is_member)) message.add_members(member);
  message.set_domain(domain.name);
}

void write_message(const NvlinkDomain& domain, v1::Domain& message) {
  write_message(domain, *message.mutable_properties());
  for (const DomainGpu& gpu : domain.gpus) write_message(domain, gpu, *message.add_gpus());
  const PartitionLayout layout = layout_of(domain);
  for (const Partition& partition : layout.partitions)
    write_message(domain, layout, partition, *message.add_partitions());
  if (!domain.declared) return;
  message.set_is_declared(true);
  for (const Partition& partition : domain.declared->partitions)
    write_message(domain, *domain.declared, partition, *message.add_declared_partitions());
}

void write_message(const Change& change, v1::Change& message) {
  message.set_revision(change.revision);
  message.set_time(change.time);
  message.set_who(change.who);
  message.set_gateway_id(change.gateway);
  for (const std::string& domain : change.domains) message.add_domains(domain);
  message.set_description(change.description);
}

void write_message(const PartitionEdit& edit, v1::PartitionChange& message) {
  message.set_domain(printable(edit.domain));
  message.set_partition_id(edit.id);
  message.set_partition_name(edit.name);
  for (const std::string& member : edit.gpus.members) message.add_members(member);
  for (const uint64_t uid : edit.gpus.uids) message.add_gpu_uids(uid);
  for (const Location& place : edit.gpus.locations) {
    v1::Location& location = *message.add_locations();
    location.set_slot_id(place.slot);
    location.set_gpu_id(place.gpu);
  }
}

void write_message(const Tenancy& tenancy, v1::ApplyRequest::Layout& message) {
  message.set_domain(printable(tenancy.domain));
  message.set_isolate_unlisted(tenancy.isolate_unlisted);
  for (const Tenant& tenant : tenancy.tenants) {
    v1::ApplyRequest::Tenant& entry = *message.add_partitions();
    entry.set_partition_name(tenant.name);
    entry.set_partition_id(tenant.id);
    for (const std::string& member : tenant.members) entry.add_members(member);
  }
}

void write_message(const LinkEdit& edit, v1::LinkChange& message) {
  message.set_domain(printable(edit.domain));
  message.set_up(edit.up);
  for (const std::string& member : edit.members) message.add_members(member);
  if (edit.switch_id) message.set_switch_id(*edit.switch_id);
  for (const int number : edit.numbers)
    (edit.switch_id ? message.mutable_ports() : message.mutable_links())->Add(number);
}

NvlinkDomain read_message(const v1::Domain& message) {
  const v1::DomainProperties& properties = message.properties();
  NvlinkDomain domain{.name = properties.name(),
                      .uuid = properties.cluster_uuid(),
                      .model = properties.model(),
                      .switches = narrowed(properties.switches()),
                      .links_per_switch = narrowed(properties.links_per_switch()),
                      .default_clique = narrowed(properties.default_clique_id()),
                      .clique_needs_reset = properties.clique_needs_reset()};
  for (const v1::Gpu& gpu : message.gpus()) domain.gpus.push_back(read_gpu(gpu));
  domain.partitions = read_layout(domain, message.partitions()).partitions;
  if (message.is_declared()) domain.declared = read_layout(domain, message.declared_partitions());
  return domain;
}

Change read_message(const v1::Change& message) {
  return {message.revision(),
          message.time(),
          message.who(),
          message.gateway_id(),
          strings_of(message.domains()),
          message.description()};
}

PartitionEdit read_message(const v1::PartitionChange& message) {
  PartitionEdit edit{.domain = message.domain(),
                     .id = narrowed(message.partition_id()),
                     .name = message.partition_name(),
                     .gpus = {.members = strings_of(message.members()),
                              .uids = {message.gpu_uids().begin(), message.gpu_uids().end()}}};
  for (const v1::Location& location : message.locations()) {
    if (location.chassis_id() > 1 || location.host_id() > 1)
      throw Refusal(Code::kUnknownResource, "a location's chassis_id and host_id are 1");
    edit.gpus.locations.push_back({narrowed(location.slot_id()), narrowed(location.gpu_id())});
  }
  return edit;
}

Tenancy read_message(const v1::ApplyRequest::Layout& message) {
  Tenancy tenancy{.domain = message.domain(), .isolate_unlisted = message.isolate_unlisted()};
  for (const v1::ApplyRequest::Tenant& entry : message.partitions())
    tenancy.tenants.push_back(
        {entry.partition_name(), narrowed(entry.partition_id()), strings_of(entry.members())});
  return tenancy;
}

LinkEdit read_message(const v1::LinkChange& message) {
  const bool on_switch = message.has_switch_id();
  // Passing over the numbers would mean all of them.
  if (!(on_switch ? message.links() : message.ports()).empty())
    throw Refusal(Code::kBadParam, "links go with members, and ports with a switch_id");
  return {.domain = message.domain(),
          .up = message.up(),
          .members = strings_of(message.members()),
          .switch_id = on_switch ? std::optional(narrowed(message.switch_id())) : std::nullopt,
          .numbers = narrowed(on_switch ? message.ports() : message.links())};
}

}  // namespace muster::nvlink
