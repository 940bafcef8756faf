#include "explained.h"

namespace muster::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string entry(const std::string& name, int number, const std::string& state = "scheduled", int size = 8) {
  const bool between_two = contains(name, " ") || name == "coalesced";
  return fmt::format(
      R"({{"process_group": ["0", "default_pg"], "profiling_name": "nccl:{0}", "collective_seq_id": {1}, "p2p_seq_id": {1},)"
      R"( "state": "{2}", "retired": {3}, "is_p2p": {4}, "input_sizes": [[{5}]], "input_dtypes": ["Float"]}})",
      name, number, state, state == "completed", between_two, size);
}

/// The JSON dumps of a job with one group, from each rank's entries.
Files dumps_of(const std::vector<Strings>& ranks) {
  Strings members;
  for (size_t rank = 0; rank < ranks.size(); ++rank) members.push_back(std::to_string(rank));
  Files files;
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    files[fmt::format("gpu-17_trace_{}.json", rank)] = fmt::format(
        R"({{"version": "2.10", "pg_config": {{"0": {{"name": "0", "desc": "default_pg", "ranks": "[{}]"}}}}, "entries": [{}]}})",
        join(members, ", "), join(ranks[rank], ", "));
  }
  return files;
}

const std::string kDone = entry("all_reduce", 1, "completed");
const Strings kWaiting = {kDone, entry("all_reduce", 2)};

TEST(Dumps, WhenAllHaveComeNoRankIsNamed) {
  const explain::Explanation explanation = explain_files(dumps_of({kWaiting, kWaiting, kWaiting}));
  EXPECT_EQ(answer_of(explanation), "unknown");
  EXPECT_THAT(explanation.summary, HasSubstr("points at the network"));
}

TEST(Dumps, ARankThatIsAloneInAnOperationOrNeverBeganItIsNamed) {
  const Strings ahead = {entry("all_reduce", 3)};
  EXPECT_EQ(answer_to(dumps_of({ahead, {entry("all_reduce", 2), entry("all_reduce", 3)}, ahead})),
            "unknown: rank 1");
  const Strings begun = {kDone, entry("all_reduce", 2, "started")};
  EXPECT_EQ(answer_to(dumps_of({begun, begun, kWaiting})), "unknown: rank 2");
}

TEST(Dumps, TheMinorityIsNamedAlsoIfItIsTheFirstRankAndHabitSettlesATie) {
  const Strings small = {kDone, entry("all_reduce", 2, "scheduled", 4)};
  EXPECT_EQ(answer_to(dumps_of({small, kWaiting, kWaiting})), "program: rank 0");
  EXPECT_EQ(answer_to(dumps_of({kWaiting, small})), "program: rank 1");
  EXPECT_EQ(answer_to(dumps_of({{entry("all_reduce", 1)}, {entry("broadcast", 1)}})),
            "program: rank 0, rank 1");
  EXPECT_EQ(answer_to(dumps_of({{entry("all_to_all", 1)}, {entry("all_to_all", 1, "scheduled", 4)}})),
            "unknown");
}

TEST(Dumps, ABatchIsAsFinishedAsItsClosingEntry) {
  const auto batch = [](const std::string& name, int number, const std::string& state) {
    return entry(name, number) + ", " + entry("coalesced", number, state);
  };
  const Strings received = {batch("recv 1<-0", 1, "completed")};
  EXPECT_EQ(answer_to(dumps_of({{batch("send 0->1", 1, "completed")}, received})), "none");
  EXPECT_EQ(answer_to(dumps_of(
                {{batch("send 0->1", 1, "completed"), batch("send 0->1", 2, "scheduled")}, received})),
            "unknown: rank 1");
}

TEST(Dumps, GloosLateMarkOnTheLastOperationIsNoHang) {
  const auto retired = [](int number) {
    std::string text = entry("all_reduce", number);
    return text.replace(text.find("false"), 5, "true");
  };
  const Strings late = {retired(1), entry("all_reduce", 2)};
  EXPECT_EQ(answer_to(dumps_of({{retired(1), retired(2)}, late})), "none");
  EXPECT_EQ(answer_to(dumps_of({{retired(1), retired(2), entry("all_reduce", 3)}, late})), "unknown");
}

TEST(Dumps, OneDumpOfManyAccusesNobody) {
  Files files = dumps_of({kWaiting, kWaiting, kWaiting, kWaiting});
  files.erase(std::next(files.begin()), files.end());
  EXPECT_EQ(answer_to(files), "unknown");
}

TEST(Pickles, WhatWouldImportOrCallIsRefused) {
  for (const std::string& bytes :
       {"\x80\x02"s + "cos\ngetcwd\n)R.", "\x80\x04\x8c\x02os\x8c\x06getcwd\x93."s}) {
    EXPECT_THAT(([&] {
                  explain_files({{"trace_0", bytes}});
                }),
                testing::ThrowsMessage<InvalidInput>(HasSubstr("could import or call")));
  }
}

TEST(Pickles, NumbersListsAndCirclesAreReadAsData) {
  // {"a": [-2, 300, 2**40, <the list itself>]}, appended item by item.
  const std::string bytes = "\x80\x04}\x8c\x01"s + "a]\x94J\xfe\xff\xff\xff" + "aM\x2c\x01" +
                            "a\x8a\x06\0\0\0\0\0\x01"s + "ah\0as."s;
  explain::Pickle pickle;
  const auto items = pickle.read(bytes)["a"].items();
  ASSERT_EQ(items.size(), 4);
  EXPECT_EQ(items[0].integer(), -2);
  EXPECT_EQ(items[1].integer(), 300);
  EXPECT_EQ(items[2].integer(), int64_t{1} << 40);
  EXPECT_EQ(items[3].items().size(), 4);
}

}  // namespace
}  // namespace muster::test
