#include "base/forwarding.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "support/refusal.h"

namespace muster {
namespace {

TEST(Forwarding, ReadsOpenSmsDumpAndPassesOverMulticast) {
  const ForwardingTables tables = read_forwarding_tables(
      "Unicast lids [0-12] of switch Lid 2 guid 0x00000000002000ab ('leaf 1'):\r\n"
      "0x0001 010 # Channel Adapter portguid 0x0000000000100001: 'n1 mlx5_0'\r\n"
      "0x000c 255\r\n"
      "12 lids dumped\r\n"
      "Multicast mlids [0xc000-0xc3ff] of switch Lid 2 guid 0x00000000002000ab (leaf 1):\r\n"
      "0xc000      x   x\r\n");
  const std::string& table = tables.at("0x00000000002000ab");
  EXPECT_EQ(port_towards(table, 1), 10);
  for (const int lid : {-1, 0, 2, 12, 13}) EXPECT_EQ(port_towards(table, lid), std::nullopt) << lid;
}

TEST(Forwarding, RefusesARowThatIsCutOff) {
  EXPECT_THAT(test::refusal([] {
                read_forwarding_tables("Unicast lids [0x0-0x8] of switch Lid 1 guid 0x2 (a):\n0x0001");
              }),
              testing::HasSubstr("line 2: expected a LID and a port"));
}

TEST(Forwarding, CondensedTablesGiveEveryPortOfTheDump) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::string dump = "Unicast lids [0x0-0xbfff] of switch Lid 1 guid 0x1 (a):\n";
    std::map<int, int> ports;
    for (int lid = 1; lid < 0xc000; lid += 1 + static_cast<int>(random.below(200)))
      dump += fmt::format("{:#06x} {:03}\n", lid, ports[lid] = static_cast<int>(random.below(255)));
    const std::string table =
        read_forwarding_tables(join(condense_tables(read_forwarding_tables(dump)), "\n")).begin()->second;
    for (const auto& [lid, port] : ports) ASSERT_EQ(port_towards(table, lid), port) << seed;
  }
}

}  // namespace
}  // namespace muster
