#include "model/cluster/csv_rows.h"

#include <csv.h>

#include <algorithm>

#include "base/error.h"

namespace muster {

std::vector<Strings> read_csv_rows(std::string_view text, std::string_view source) {
  const std::string_view first = text.substr(0, text.find('\n'));
  const char separator =
      std::ranges::max({',', ';', '\t'}, {}, [&](char c) { return std::ranges::count(first, c); });
  std::vector<Strings> rows(1);
  const auto cell = [](void* data, size_t size, void* all) {
    static_cast<std::vector<Strings>*>(all)->back().emplace_back(trim({static_cast<char*>(data), size}));
  };
  const auto row = [](int /*last*/, void* all) { static_cast<std::vector<Strings>*>(all)->emplace_back(); };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser, separator);
  const bool whole = csv_parse(&parser, text.data(), text.size(), cell, row, &rows) == text.size() &&
                     csv_fini(&parser, cell, row, &rows) == 0;
  csv_free(&parser);
  if (!whole) throw InvalidInput("{}: row {}: a quotation mark is out of place", source, rows.size());
  return rows;
}

}  // namespace muster
