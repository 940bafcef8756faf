#pragma once

#include <string>
#include <string_view>

#include "api/certification.h"

namespace muster {

/// Reads the Certification in a YAML or JSON file, with the LogProfiles beside it. If the file holds
/// several, `name` picks one. Throws InvalidInput naming `source` and the line.
Certification read_manifest(std::string_view text, std::string_view source, const std::string& name = {});

}  // namespace muster
