#include "backends/common/probe_files.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"

namespace muster {

std::string find_probe(const std::string& folder) {
  namespace fs = std::filesystem;
  std::string probe =
      (folder.empty() ? fs::path(own_program_path()).parent_path() : fs::absolute(folder)) / "muster-probe";
  if (!find_program(probe))
    throw CouldNotTest("{} is missing; it is built with muster and belongs beside it", probe);
  return probe;
}

std::string pack_probe(const std::string& folder) {
  const std::filesystem::path home = std::filesystem::path(find_probe(folder)).parent_path();
  Strings words = {"tar", "-I", "gzip -1", "-chf", "-", "-C", home, "muster-probe"};
  if (std::filesystem::exists(home / "muster-probe-cpu")) words.emplace_back("muster-probe-cpu");
  ProcessResult packed = run_process({.words = words}, std::chrono::minutes(2));
  if (!packed.status.ok())
    throw CouldNotTest("cannot pack the probe: tar {}: {}", packed.status.describe(), trim(packed.errors));
  return std::move(packed.output);
}

}  // namespace muster
