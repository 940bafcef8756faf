#include "support/paths.h"

namespace muster::test {

std::string source_path(std::string_view relative) { return MUSTER_SOURCE_DIR "/" + std::string(relative); }
std::string build_path(std::string_view relative) { return MUSTER_BUILD_DIR "/" + std::string(relative); }

}  // namespace muster::test
