#include "base/forwarding.h"

#include <fmt/core.h>

#include <charconv>

#include "base/error.h"

namespace muster {
namespace {

constexpr std::string_view kCondensed = "forwarding-table ";
constexpr uint64_t kLastUnicastLid = 0xbfff;
constexpr uint64_t kNoPort = 0xff;

/// Takes a number from the front of `text`, with the blanks and any 0x before it.
std::optional<uint64_t> take_number(std::string_view& text, int base) {
  text = trim(text);
  if (text.starts_with("0x")) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  text.remove_prefix(end - text.data());
  return error == std::errc() ? std::optional(value) : std::nullopt;
}

void set_ports(std::string& table, uint64_t first_lid, std::string_view digits) {
  table.resize(std::max<size_t>(table.size(), 2 * first_lid + digits.size()), 'f');
  table.replace(2 * first_lid, digits.size(), digits);
}

}  // namespace

ForwardingTables read_forwarding_tables(std::string_view text) {
  ForwardingTables tables;
  std::string* table = nullptr;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size() - 1, text.find('\n')) + 1);
    const auto need = [&](std::optional<uint64_t> value, uint64_t most, const char* what) {
      if (!value || *value > most)
        throw InvalidInput("line {}: expected {}, found '{}'", number, what, line.substr(0, 120));
      return *value;
    };
    const auto open_table = [&](std::string_view& rest) {
      table = &tables[fmt::format("{:#018x}", need(take_number(rest, 16), UINT64_MAX, "a switch's GUID"))];
    };
    std::string_view rest = line;
    if (line.starts_with("Unicast lids [")) {
      rest.remove_prefix(std::min(line.find(" guid "), line.size() - 6) + 6);
      open_table(rest);
      table->clear();
    } else if (line.starts_with("Multicast mlids")) {
      table = nullptr;
    } else if (line.starts_with(kCondensed)) {
      rest.remove_prefix(kCondensed.size());
      open_table(rest);
      const uint64_t lid = need(take_number(rest, 10), kLastUnicastLid, "a LID");
      set_ports(*table, lid, trim(rest));
    } else if (table != nullptr && line.starts_with("0x")) {
      constexpr const char* kRow = "a LID and a port, such as 0x0001 003";
      const uint64_t lid = need(take_number(rest, 16), kLastUnicastLid, kRow);
      set_ports(*table, lid, fmt::format("{:02x}", need(take_number(rest, 10), kNoPort, kRow)));
    }
  }
  return tables;
}

Strings condense_tables(const ForwardingTables& tables) {
  constexpr size_t kLidsInLine = 1024;
  Strings lines;
  for (const auto& [guid, table] : tables) {
    for (size_t lid = 0; 2 * lid < table.size(); lid += kLidsInLine)
      lines.push_back(
          fmt::format("{}{} {} {}", kCondensed, guid, lid, table.substr(2 * lid, 2 * kLidsInLine)));
  }
  return lines;
}

std::optional<int> port_towards(const std::string& table, int lid) {
  if (lid < 0 || 2 * static_cast<size_t>(lid) + 2 > table.size()) return std::nullopt;
  std::string_view digits = std::string_view(table).substr(2 * static_cast<size_t>(lid), 2);
  const std::optional<uint64_t> port = take_number(digits, 16);
  return port && *port != kNoPort ? std::optional(static_cast<int>(*port)) : std::nullopt;
}

}  // namespace muster
