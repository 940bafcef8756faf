#pragma once

#include <muster/fabric/v1/controller.pb.h>

#include "features/nvlink/model/domain.h"
#include "features/nvlink/model/requests.h"

// Between the model and its messages. Only this folder includes it.

namespace muster::nvlink {

namespace v1 = fabric::v1;

void write_message(const NvlinkDomain& domain, v1::DomainProperties& message);
void write_message(const NvlinkDomain& domain, const DomainGpu& gpu, v1::Gpu& message);
/// `layout` is the domain's present or declared one.
void write_message(const NvlinkDomain& domain, const PartitionLayout& layout, const Partition& partition,
                   v1::Partition& message);
void write_message(const NvlinkDomain& domain, v1::Domain& message);
void write_message(const Change& change, v1::Change& message);
void write_message(const PartitionEdit& edit, v1::PartitionChange& message);
void write_message(const Tenancy& tenancy, v1::ApplyRequest::Layout& message);
void write_message(const LinkEdit& edit, v1::LinkChange& message);

NvlinkDomain read_message(const v1::Domain& message);
Change read_message(const v1::Change& message);
PartitionEdit read_message(const v1::PartitionChange& message);
Tenancy read_message(const v1::ApplyRequest::Layout& message);
LinkEdit read_message(const v1::LinkChange& message);

}  // namespace muster::nvlink
