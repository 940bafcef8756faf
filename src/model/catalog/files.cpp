#include "model/catalog/files.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"

namespace muster {

CatalogFiles read_catalog_folder(const std::string& folder) {
  namespace fs = std::filesystem;
  CatalogFiles files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().lexically_relative(folder);
    // Hidden entries are editors' leftovers, or a mounted ConfigMap's second copy of each file.
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() &&
               (name.ends_with(".yaml") || name.ends_with(".yml") || name.starts_with("scripts/"))) {
      files[name] = read_text_file(entry->path());
    }
  }
  if (error) throw InvalidInput("cannot read the catalog folder {}: {}", folder, error.message());
  if (files.empty()) throw InvalidInput("the catalog folder {} holds no .yaml file", folder);
  return files;
}

}  // namespace muster
