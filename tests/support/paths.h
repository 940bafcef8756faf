#pragma once

#include <string>
#include <string_view>

namespace muster::test {

/// The absolute path of a file in the repository, or in the build folder.
std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);

}  // namespace muster::test
