#include "markup/markdown.h"

namespace muster::markup {

std::string literal(std::string_view text) {
  constexpr std::string_view kMarks = "\\`*_[]<>|&#~$";
  std::string escaped;
  Strings words;
  for (const std::string_view word : split_words(text)) words.emplace_back(word);
  for (const char c : printable(join(words, " "))) {
    if (kMarks.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string fenced(std::string_view text) {
  std::string fence = "```";
  while (contains(text, fence)) fence += '`';
  std::string block = fence + "\n";
  for (const std::string_view line : split(trim(text), '\n')) block += printable(line) + "\n";
  return block + fence + "\n";
}

std::string markdown_table(const std::vector<Strings>& rows) {
  std::string text;
  for (const Strings& row : rows) {
    for (const std::string& cell : row) text += "| " + literal(cell) + " ";
    text += "|\n";
    for (size_t i = 0; &row == rows.data() && i <= row.size(); ++i) text += i < row.size() ? "|---" : "|\n";
  }
  return text;
}

}  // namespace muster::markup
