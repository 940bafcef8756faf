#include "base/ipv4.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>

namespace muster {

std::optional<Ipv4> parse_ipv4(std::string_view text) {
  std::array<char, INET_ADDRSTRLEN> terminated{};
  in_addr address{};
  if (text.copy(terminated.data(), terminated.size() - 1) != text.size() ||
      inet_pton(AF_INET, terminated.data(), &address) != 1)
    return std::nullopt;
  return ntohl(address.s_addr);
}

std::string format_ipv4(Ipv4 address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 255, address >> 8 & 255, address & 255);
}

}  // namespace muster
