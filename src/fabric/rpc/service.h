#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "fabric/control/access.h"
#include "fabric/control/controller.h"

namespace muster::fabric {

/// The calls of the .proto file. `controller` must outlive it.
std::unique_ptr<grpc::Service> make_service(Controller& controller, std::optional<Access> access);

}  // namespace muster::fabric
