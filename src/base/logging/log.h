#pragma once

#include <string_view>

// The operator's log: one timed line each on standard error, from any thread.

namespace muster {

void log_info(std::string_view text);
void log_warning(std::string_view text);

}  // namespace muster
