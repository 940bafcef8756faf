#include "formats/markup/csv.h"

namespace muster::markup {
namespace {

std::string csv_cell(std::string_view given) {
  std::string text = printable(given);
  if (trim(text).find_first_of("=+-@") == 0 && !parse_double(text)) text.insert(0, "'");
  // Some locales part cells at semicolons.
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::string csv_row(const Strings& cells) {
  const Strings written = each_of(cells, csv_cell);
  return join(written, ",") + "\r\n";
}

}  // namespace muster::markup
