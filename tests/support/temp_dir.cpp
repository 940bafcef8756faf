#include "support/temp_dir.h"

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"

namespace muster::test {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "muster-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw_system_error("cannot make " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(std::string_view name, std::string_view content) const {
  std::string file = path(name);
  std::filesystem::create_directories(std::filesystem::path(file).parent_path());
  write_file(file, content);
  return file;
}

std::string TempDir::script(std::string_view name, std::string_view body) const {
  std::string file = write(name, "#!/bin/bash\n" + std::string(body) + "\n");
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  return file;
}

}  // namespace muster::test
