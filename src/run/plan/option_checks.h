#pragma once

#include "model/catalog/catalog.h"
#include "model/manifest/certification.h"

namespace muster {

/// The catalog's entry for a request, or the definition that it brings. Throws InvalidInput.
Doc definition_of(const CategoryRequest& request, const Catalog& catalog);

/// The scale that a category runs at: the one asked for if it can, otherwise its default.
Scale effective_scale(const Options& options, const Doc& definition);

/// Checks all that can be checked without the cluster. Throws InvalidInput for an unknown category, or a
/// threshold that nothing would measure. Returns a warning for each option that will have no effect.
Strings check_options(const Certification& certification, const Catalog& catalog, bool containers);

/// Whether any of its categories from the catalog needs GPUs.
bool uses_gpus(const Certification& certification, const Catalog& catalog);

}  // namespace muster
