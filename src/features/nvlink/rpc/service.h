#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "features/nvlink/control/access.h"
#include "features/nvlink/control/controller.h"

namespace muster::nvlink {

/// The calls of the .proto file. `controller` must outlive it.
std::unique_ptr<grpc::Service> make_service(PartitionController& controller, std::optional<Access> access);

}  // namespace muster::nvlink
