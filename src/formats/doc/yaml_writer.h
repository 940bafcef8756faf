#pragma once

#include <string>

#include "formats/doc/doc.h"

namespace muster {

/// One document in block style, with a closing line feed. It reads the same in YAML 1.1 and 1.2.
std::string to_yaml(const Doc& doc);

}  // namespace muster
