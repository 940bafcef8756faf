#pragma once

#include <cstdint>
#include <string>

#include "formats/cel/value.h"

namespace muster::cel {

/// RFC 3339 in UTC, with as many decimals as it takes.
std::string print_timestamp(Timestamp time);
/// In seconds, such as "90s" or "-0.25s".
std::string print_duration(int64_t nanos);

}  // namespace muster::cel
