#include "base/random.h"
#include "formats/doc/write.h"
#include "model/groups/group_map.h"
#include "trees.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;

GroupMap sample_map() {
  GroupMap map{.gang = "team/job", .attempt = "7", .roster = members(4, 4)};
  map.roster.members[1] = {
      "p1", "uid", "n1", "10.0.0.1", {4, 5, 6, 7}, "clique", {"leaf", "spine"}, "it has started"};
  map.tree = tree_from(
      "{framework: deepspeed, tp: 2, pp: 2, ep: 2, traffic: {dp: {bytes: 1G, threshold: value > 1}}}",
      map.roster);
  return map;
}

TEST(GroupMaps, ReadBackAsTheyWereWritten) {
  const GroupMap map = sample_map();
  const std::string text = to_json(map_to_doc(map));
  const std::string zipped = run_process({.words = {"gzip"}}, 1min, text).output;
  for (const std::string& bytes : {text, zipped, "\xef\xbb\xbf" + text}) {
    const GroupMap read = read_map(bytes, "map.json");
    EXPECT_EQ(read.tree, map.tree);
    EXPECT_EQ(to_json(map_to_doc(read)), text);
  }
  EXPECT_THAT(refusal([&] { read_map(zipped.substr(0, 50), "map.json.gz"); }), HasSubstr("damaged"));
}

TEST(GroupMaps, OfTheFirstVersionStayReadable) {
  const GroupMap map =
      read_map(R"({"version": 1, "gang": "a/b", "attempt": "5c1f", "worldSize": 4, "later": true,
    "members": [{"name": "b-0", "uid": "u", "node": "n1", "address": "10.0.0.4", "ranks": "0,2"}, {"name": "b-1", "ranks": "1,3"}],
    "kinds": [{"name": "tp", "collective": "all-reduce", "nvlink": true, "grid": [{"size": 2, "stride": 2}]},
              {"name": "ep", "collective": "alltoall", "groups": [{"name": "a", "ranks": "0-3"}]}]})",
               "map.json");
  EXPECT_EQ(member_of_rank(map.roster), (std::vector{0, 1, 0, 1}));
  EXPECT_EQ(listed(map.tree, "tp"), "0,2 1,3");
  EXPECT_EQ(tested(map.tree), "tp:all-reduce ep:alltoall");
}

TEST(GroupMaps, ThatContradictThemselvesAreRefused) {
  const std::string two = "version: 1, members: [{name: a, ranks: 0-1}, {name: b, ranks: 2-3}]";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"kind: Pod", "no group map"},
      {"version: 2, members: []", "version 2"},
      {"version: 1, members: [{name: a, ranks: 0-1}, {name: b, ranks: 1-2}]", "both a and b hold rank 1"},
      {"version: 1, members: [{name: a, ranks: 5}]", "a holds rank 5"},
      {two + ", kinds: [{groups: [0-3]}]", "has no name"},
      {two + ", worldSize: 8", "worldSize is 8"},
      {two + ", kinds: [{name: x, grid: [{size: 3, stride: 1}]}]", "does not tile 4 ranks"},
      {two + ", kinds: [{name: x, grid: [{size: 2, stride: 0}]}]", "does not tile"},
      {two + ", kinds: [{name: x, groups: [0-2]}]", "rank 3 is in no x group"}};
  for (const auto& one : cases)
    EXPECT_THAT(refusal([&] { read_map("{" + one.first + "}", "map"); }), HasSubstr(one.second)) << one.first;
}

TEST(RankLists, KeepTheirOrderThroughText) {
  EXPECT_EQ(format_ranks({0, 1, 2, 3, 16, 24, 26, 28, 5}), "0-3,16,24-28:2,5");
  Random random(1);
  for (int trial = 0; trial < 500; ++trial) {
    Ranks ranks(random.below(12));
    for (int& rank : ranks) rank = static_cast<int>(random.below(9));
    EXPECT_EQ(parse_ranks(format_ranks(ranks)), ranks);
  }
}

}  // namespace
}  // namespace muster::test
