#include "formats/markup/text_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace muster {

void TextPage::line(int indent, std::string_view text, Style style) {
  constexpr std::array<std::string_view, 6> kCodes = {"", "1", "1;32", "1;31", "1;33", "2"};
  text_.append(indent, ' ');
  const bool styled = colour_ && style != Style::kPlain;
  text_ += styled ? fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(style)), printable(text))
                  : printable(text);
  text_ += '\n';
}

void TextPage::heading(std::string_view title) {
  if (!text_.empty()) text_ += '\n';
  line(0, title, Style::kBold);
}

void TextPage::table(int indent, const std::vector<Strings>& rows) {
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Strings& row : rows) {
    std::string text;
    for (size_t i = 0; i < row.size(); ++i) text += fmt::format("{:{}}  ", row[i], widths[i]);
    line(indent, text.substr(0, text.find_last_not_of(' ') + 1));
  }
}

}  // namespace muster
