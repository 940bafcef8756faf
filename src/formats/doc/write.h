#pragma once

#include <string>

#include "formats/doc/doc.h"

namespace muster {

// Both always give valid JSON: bytes that are not UTF-8 become U+FFFD, and NaN and infinities null.

std::string to_json(const Doc& doc);
/// Indented, with a closing line feed. A list of scalars stays on one line.
std::string to_pretty_json(const Doc& doc);

}  // namespace muster
