#pragma once

#include "model/catalog/catalog.h"
#include "model/catalog/fabric.h"
#include "run/plan/cohorts.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// What `alike` should reach in the catalog's entry `definition`, by published figures and by their own
/// links.
PublishedFigures references_for(const Catalog& catalog, const Doc& definition, const OverrideContext& context,
                                const AlikeNodes& alike, const Fabric& fabric);

}  // namespace muster
