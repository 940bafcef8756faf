#pragma once

#include <string>

#include "logs/lines/line.h"

namespace muster {

/// Who wrote a line, to go by its stamp: dmesg in any of its forms, the journal or syslog.
enum class Stamp { kNone, kKernel, kService };
Stamp stamp_of(const Line& line);

/// The host that the stamp or a prefix names, or nothing.
std::string logging_host(const Line& line);

/// The same for all lines of one hour, and empty for a line with no time.
std::string logging_hour(const Line& line);

}  // namespace muster
