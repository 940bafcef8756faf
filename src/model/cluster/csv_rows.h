#pragma once

#include <string_view>
#include <vector>

#include "base/text.h"

namespace muster {

/// The trimmed cells of a spreadsheet's export, whose first line tells whether commas, semicolons or tabs
/// part them. The last row is empty. Throws InvalidInput.
std::vector<Strings> read_csv_rows(std::string_view text, std::string_view source);

}  // namespace muster
