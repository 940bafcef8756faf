#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace muster {

/// Builds text for a terminal. Whatever is passed in stays text: it cannot move the cursor or fake a line.
class TextPage {
 public:
  enum class Style { kPlain, kBold, kGood, kBad, kDoubtful, kFaint };

  explicit TextPage(bool colour) : colour_(colour) {}

  void line(int indent, std::string_view text, Style style = Style::kPlain);
  /// A blank line, then the title.
  void heading(std::string_view title);
  /// Columns are as wide as their widest cell.
  void table(int indent, const std::vector<Strings>& rows);

  std::string take() { return std::move(text_); }

 private:
  bool colour_;
  std::string text_;
};

}  // namespace muster
