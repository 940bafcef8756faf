#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "features/nvlink/control/access.h"
#include "features/nvlink/control/controller.h"

namespace muster::fabric {

/// The calls of the .proto file. `controller` must outlive it.
std::unique_ptr<grpc::Service> make_service(Controller& controller, std::optional<Access> access);

}  // namespace muster::fabric
