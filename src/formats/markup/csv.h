#pragma once

#include <string>

#include "base/text.h"

namespace muster::markup {

/// One record of RFC 4180. A cell that a spreadsheet would take for a formula gets a leading apostrophe.
std::string csv_row(const Strings& cells);

}  // namespace muster::markup
