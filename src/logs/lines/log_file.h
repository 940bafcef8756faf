#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace muster {

/// Hands a file over in pieces, until `take` returns false. gzip is unpacked, and UTF-16 becomes UTF-8; "-"
/// is standard input. False if it is compressed and cut off. Throws InvalidInput.
bool read_log_file(const std::string& path, const std::function<bool(std::string_view)>& take);

}  // namespace muster
