#pragma once

#include "formats/doc/doc.h"

namespace muster {

/// A stored WorkflowSpec in today's form. Release cb78513 kept no settings, and had the baseline, the priors
/// and a preflight's plan among the cohorts' options. Throws InvalidInput.
Doc migrate_spec(Doc spec);

}  // namespace muster
