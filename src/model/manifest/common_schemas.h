#pragma once

#include "formats/doc/schema.h"

// The parts that several kinds of manifest share.

namespace muster {

Schema nonempty_string();
/// [{name: ...}]
Schema name_list_schema();
Schema target_schema();
Schema thresholds_schema();
Schema env_schema();
Schema node_health_schema();
Schema resources_schema();
Schema resource_claims_schema();
Schema tolerations_schema();
Schema gang_scheduler_schema();
/// The condition of an override.
Schema when_schema();

/// A whole manifest around `spec`. It takes what `kubectl get -o yaml` adds, too.
Schema manifest_schema(Schema spec);

}  // namespace muster
