#pragma once

#include <muster/fabric/v1/controller.pb.h>

#include "features/nvlink/model/domain.h"
#include "features/nvlink/model/requests.h"

// Between the model and its messages. Only this folder includes it.

namespace muster::fabric {

void write_message(const Domain& domain, v1::DomainProperties& message);
void write_message(const Domain& domain, const Gpu& gpu, v1::Gpu& message);
/// `layout` is the domain's present or declared one.
void write_message(const Domain& domain, const Layout& layout, const Partition& partition,
                   v1::Partition& message);
void write_message(const Domain& domain, v1::Domain& message);
void write_message(const Change& change, v1::Change& message);
void write_message(const PartitionEdit& edit, v1::PartitionChange& message);
void write_message(const Tenancy& tenancy, v1::ApplyRequest::Layout& message);
void write_message(const LinkEdit& edit, v1::LinkChange& message);

Domain read_message(const v1::Domain& message);
Change read_message(const v1::Change& message);
PartitionEdit read_message(const v1::PartitionChange& message);
Tenancy read_message(const v1::ApplyRequest::Layout& message);
LinkEdit read_message(const v1::LinkChange& message);

}  // namespace muster::fabric
