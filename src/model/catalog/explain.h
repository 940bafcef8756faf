#pragma once

#include "model/catalog/catalog.h"

namespace muster {

/// What `muster catalog` says of a category, before any override. Throws InvalidInput.
Doc explain_category(const Catalog& catalog, const std::string& category);

/// The entry's image, and that of each override which can apply to it, without repeats.
Strings images_of(const Catalog& catalog, const Doc& definition, const Doc& further_overrides = {});

}  // namespace muster
