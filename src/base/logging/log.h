#pragma once

#include <string_view>

// The log: one timed line each on standard error, from any thread.

namespace muster {

/// Switches log_debug on.
void log_verbosely();
bool logs_verbosely();
/// Nothing is redacted, so `text` holds no variable, argument or body that could be a secret.
void log_debug(std::string_view text);
void log_info(std::string_view text);
void log_warning(std::string_view text);

}  // namespace muster
