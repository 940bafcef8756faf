#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "model/manifest/certification.h"

namespace muster {

/// A file has nothing to run, only LogProfiles, which are sound.
struct OnlyLogProfiles : InvalidInput {
  OnlyLogProfiles(const std::string& message, std::vector<Doc> found)
      : InvalidInput(message), profiles(std::move(found)) {}
  std::vector<Doc> profiles;
};

/// The LogProfile manifests in a file, each checked. Throws InvalidInput naming `source` and the line.
std::vector<Doc> read_log_profiles(std::string_view text, std::string_view source);

/// Reads the Certification or WorkloadRun in a YAML or JSON file. If it holds several, `name` picks one. The
/// LogProfiles in the file are added to `log_profiles`. Throws InvalidInput naming `source` and the line.
Certification read_manifest(std::string_view text, std::string_view source, const std::string& name = {},
                            std::vector<Doc> log_profiles = {});

}  // namespace muster
