#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace muster {

/// A POSIX shell command line that yields exactly these words.
std::string shell_quote(const Strings& words);

/// Splits as a shell does, honouring quotes and backslashes but expanding nothing. Throws InvalidInput
/// if a quote is left open.
Strings shell_split(std::string_view line);

/// Whether a shell takes it for the name of a variable.
bool is_shell_name(std::string_view name);

}  // namespace muster
