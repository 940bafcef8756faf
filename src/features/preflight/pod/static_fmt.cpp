// Debian has fmt only as a shared library. Compiled from its headers with no function inlined away, this file
// holds what the other libraries would take from that one.

#define FMT_HEADER_ONLY
#include <fmt/format.h>
