#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace muster::markup {

/// One line that Markdown, and a table's cell, show as it is.
std::string literal(std::string_view text);
/// A block of lines that are shown as they are.
std::string fenced(std::string_view text);
/// The first row is the heading.
std::string markdown_table(const std::vector<Strings>& rows);

}  // namespace muster::markup
