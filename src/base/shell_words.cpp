#include "base/shell_words.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/error.h"

namespace muster {

std::string shell_quote(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) {
    // In first place, a=b would be an assignment.
    const std::string_view harmless = quoted.empty() ? "_-./:,@%+" : "_-./:,@%+=";
    const auto is_plain = [&](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 || harmless.find(c) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      quoted.push_back(word);
      continue;
    }
    std::string& text = quoted.emplace_back("'");
    for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
    text += '\'';
  }
  return join(quoted, " ");
}

Strings shell_split(std::string_view line) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes = c == '\\' && at + 1 < line.size() &&
                         (quote == 0 || (quote == '"' && contains("\"\\$`", line.substr(at + 1, 1))));
    if (escapes) {
      words.back() += line[++at];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw InvalidInput("the quote {} is never closed in: {}", quote, line);
  return words;
}

bool is_shell_name(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

}  // namespace muster
