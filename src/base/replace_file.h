#pragma once

#include <string>
#include <string_view>

namespace muster {

/// Puts `content` at `path` so that a reader, or a crash, finds the old file or the new one, whole. The new
/// one keeps the old one's mode and, where that is allowed, its owner. Throws CouldNotTest.
void replace_file(const std::string& path, std::string_view content);

}  // namespace muster
