#pragma once

#include "features/nvlink/rpc/client.h"
#include "run/prepare/request.h"

namespace muster::nvlink {

/// For the controller that a header's `backend_config` names under kFabricKey. Null if it names none.
std::unique_ptr<FabricAdviser> adviser_for(const RunHeader& header);

}  // namespace muster::nvlink
