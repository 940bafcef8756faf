#include "formats/markup/markdown.h"

namespace muster::markup {
namespace {

/// Longer than any run of backticks in `text`.
std::string fence_for(std::string_view text, std::string fence) {
  while (contains(text, fence)) fence += '`';
  return fence;
}

std::string literal_word(std::string_view word) {
  // No backslash keeps a forge from making a link or a mention of these.
  const bool live = contains(word, "://") || contains(word, "www.") || contains(word, "@");
  const std::string_view marks = live ? "|" : "\\`*_[]<>|&#~$";
  std::string escaped;
  for (const char c : printable(word)) {
    if (marks.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  const std::string fence = fence_for(word, "`");
  return live ? fence + " " + escaped + " " + fence : escaped;
}

}  // namespace

std::string literal(std::string_view text) {
  const Strings words = each_of(split_words(text), literal_word);
  return join(words, " ");
}

std::string fenced(std::string_view text) {
  const std::string fence = fence_for(text, "```");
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
