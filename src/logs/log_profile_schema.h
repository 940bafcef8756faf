#pragma once

#include "formats/doc/schema.h"

namespace muster {

/// The shape of a LogProfile's spec. Loading it also checks its expressions and examples.
Schema log_profile_schema();

}  // namespace muster
