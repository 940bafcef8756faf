#include "base/temporary_folder.h"

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/fd.h"

namespace muster {

TemporaryFolder::TemporaryFolder(const std::string& prefix)
    : path_(std::filesystem::temp_directory_path() / (prefix + "-XXXXXX")) {
  if (mkdtemp(path_.data()) == nullptr) throw_system_error("cannot make the folder " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace muster
