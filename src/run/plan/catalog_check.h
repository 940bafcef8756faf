#pragma once

#include "model/catalog/catalog.h"

namespace muster {

/// Resolves every category on sample nodes, with and without containers, and under each of its own overrides.
/// Throws InvalidInput with a line for each entry that is broken, led by its file and line.
void check_catalog(const Catalog& catalog);

}  // namespace muster
