#pragma once

#include "features/nvlink/rpc/messages.h"

// The calls that only read, told apart by their replies. Each throws Refusal or InvalidInput.

namespace muster::nvlink {

void answer(const Snapshot& snapshot, const v1::Query& query, v1::DomainPropertiesReply& reply);
void answer(const Snapshot& snapshot, const v1::Query& query, v1::DomainStateReply& reply);
void answer(const Snapshot& snapshot, const v1::Query& query, v1::ComputeNodesReply& reply);
void answer(const Snapshot& snapshot, const v1::Query& query, v1::SwitchNodesReply& reply);
void answer(const Snapshot& snapshot, const v1::GpuQuery& query, v1::GpusReply& reply);
void answer(const Snapshot& snapshot, const v1::Query& query, v1::TopologyReply& reply);
void answer(const Snapshot& snapshot, const v1::Query& query, v1::PartitionCountReply& reply);
void answer(const Snapshot& snapshot, const v1::Query& query, v1::PartitionIdsReply& reply);
void answer(const Snapshot& snapshot, const v1::PartitionQuery& query, v1::PartitionsReply& reply);
void answer(const Snapshot& snapshot, const v1::Query& query, v1::DomainsReply& reply);

}  // namespace muster::nvlink
