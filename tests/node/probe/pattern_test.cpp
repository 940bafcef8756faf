#include "node/probe/pattern.h"

#include <gmock/gmock.h>

#include <numeric>

#include "base/random.h"
#include "node/probe/collective.h"

namespace muster::probe {
namespace {

float value_of(DataPattern pattern, uint64_t index) { return std::bit_cast<float>(pattern.at(index)); }

TEST(DataPattern, FloatSumsAreExactInAnyOrder) {
  Random random(1);
  for (const int ranks : {1, 2, 3, 4, 5, 72, 1000, 131'073}) {
    std::vector<int> shuffled(ranks);
    std::iota(shuffled.begin(), shuffled.end(), 0);
    // Every second rank first is the worst order: nothing cancels.
    std::vector<int> alternate = shuffled;
    std::ranges::stable_partition(alternate, [](int rank) { return rank % 2 == 0; });
    random.shuffle(shuffled);
    for (const std::vector<int>& order : {shuffled, alternate}) {
      for (int index = 0; index < 2 + 20'000 / ranks; ++index) {
        float sum = 0;
        for (const int rank : order) sum += value_of(sum_pattern(7, rank, rank + 1, ranks), index);
        ASSERT_EQ(std::bit_cast<Word>(sum), sum_pattern(7, 0, ranks, ranks).at(index)) << ranks << " ranks";
      }
    }
  }
}

TEST(DataPattern, StaleSwappedAndShiftedDataIsWrong) {
  std::vector<Word> words(1000);
  const auto expect_distinct = [&](const auto& make) {
    fill_words(words.data(), words.size(), make(1, 5));
    EXPECT_EQ(count_wrong_words(words.data(), words.size(), make(1, 5)), 0);
    for (const DataPattern other : {make(2, 5), make(1, 4), make(1, 6), make(1, 5).from(1),
                                    make(1, 5).from(1024), make(1, 5).from(uint64_t{1} << 32)}) {
      EXPECT_GT(count_wrong_words(words.data(), words.size(), other), 980);
    }
  };
  expect_distinct(bit_pattern);
  expect_distinct([](uint64_t seed, int rank) { return sum_pattern(seed, rank, rank + 1, 100'000); });
}

TEST(DataPattern, EveryRankCountsInASum) {
  const std::vector<Word> zeros(1000);
  for (const int rank : {0, 1, 50'000, 99'999}) {
    EXPECT_GT(count_wrong_words(zeros.data(), zeros.size(), sum_pattern(3, rank, rank + 1, 100'000)), 980);
  }
}

TEST(CollectiveShape, SizesAndBandwidthAreThoseOfNcclTests) {
  struct Case {
    Collective collective;
    uint64_t bytes;
    size_t count;
    double bus_factor;
  };
  // 1 MiB over 6 ranks: a share of 43690 floats is cut to a multiple of 16 bytes.
  for (const Case& expected : {Case{Collective::kAllReduce, 1'048'576, 262'144, 10.0 / 6},
                               Case{Collective::kAllGather, 1'048'512, 43'688, 5.0 / 6},
                               Case{Collective::kReduceScatter, 1'048'512, 43'688, 5.0 / 6},
                               Case{Collective::kAlltoall, 1'048'512, 43'688, 5.0 / 6},
                               Case{Collective::kSendrecv, 1'048'576, 262'144, 1}}) {
    const CollectiveShape shape(expected.collective, 1 << 20, 2, 6);
    EXPECT_EQ(shape.bytes(), expected.bytes);
    EXPECT_EQ(shape.count, expected.count);
    EXPECT_DOUBLE_EQ(shape.alg_gbps(1e-3), static_cast<double>(expected.bytes) / 1e6);
    EXPECT_DOUBLE_EQ(shape.bus_gbps(1e-3), shape.alg_gbps(1e-3) * expected.bus_factor);
  }
  EXPECT_EQ(CollectiveShape(Collective::kAllGather, uint64_t{64} << 30, 0, 8).bytes(), uint64_t{64} << 30);
  EXPECT_EQ(CollectiveShape(Collective::kAllGather, 64, 0, 8).bytes(), 0);
}

}  // namespace
}  // namespace muster::probe
