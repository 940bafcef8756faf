#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace muster::probe {

/// The unit of all test data: a float's bits, or just 32 bits.
using Word = uint32_t;

/// Test data that any device can make and check word by word, with no reference copy.
///
/// Each rank boundary has a stream of noise, and rank r's data is stream r+1 less stream r. So the sum
/// over all ranks is the last stream less the first, and costs no more to check than one rank's data.
/// gpu/kernels.cpp computes the same.
struct DataPattern {
  uint32_t upper_key = 0;
  uint32_t lower_key = 0;
  /// How many bits of noise are dropped to keep float sums exact. With 0 the words are raw bits.
  uint32_t shift = 0;
  /// The position of the first word.
  uint64_t first = 0;

  DataPattern from(uint64_t position) const { return {upper_key, lower_key, shift, first + position}; }

  Word at(uint64_t index) const {
    const uint64_t position = first + index;
    const uint32_t spread =
        static_cast<uint32_t>(position) * 0x9E3779B1U + static_cast<uint32_t>(position >> 32) * 0x7FEB352DU;
    const uint32_t difference = (noise(spread ^ upper_key) >> shift) - (noise(spread ^ lower_key) >> shift);
    return shift == 0 ? difference
                      : std::bit_cast<Word>(static_cast<float>(static_cast<int32_t>(difference)));
  }

 private:
  /// MurmurHash3's finalizer.
  static uint32_t noise(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x85EBCA6BU;
    x = (x ^ (x >> 13)) * 0xC2B2AE35U;
    return x ^ (x >> 16);
  }
};

/// Data that is only moved, in which every bit varies.
DataPattern bit_pattern(uint64_t seed, int rank);

/// The sum of the floats of ranks [begin, end) out of `ranks`. Any subset of the ranks adds up exactly,
/// in any order, for up to 2^24 ranks.
DataPattern sum_pattern(uint64_t seed, int begin, int end, int ranks);

void fill_words(Word* words, size_t count, DataPattern pattern);
uint64_t count_wrong_words(const Word* words, size_t count, DataPattern pattern);

}  // namespace muster::probe
