#pragma once

#include <map>
#include <string>

namespace muster {

/// Contents by path within a catalog folder.
using CatalogFiles = std::map<std::string, std::string>;

/// The repository's catalog folder, compiled in.
CatalogFiles builtin_catalog_files();

/// A user's YAML files and scripts. Throws InvalidInput.
CatalogFiles read_catalog_folder(const std::string& folder);

}  // namespace muster
