#include "node/probe/pattern.h"

#include "base/random.h"

namespace muster::probe {
namespace {

/// Distinct for the boundaries of one seed, since the multiplier is odd.
uint32_t boundary_key(uint64_t seed, int boundary) {
  return static_cast<uint32_t>(Random(seed).next()) + static_cast<uint32_t>(boundary) * 0x632BE5ABU;
}

}  // namespace

DataPattern bit_pattern(uint64_t seed, int rank) {
  return {.upper_key = boundary_key(seed, rank + 1), .lower_key = boundary_key(seed, rank)};
}

DataPattern sum_pattern(uint64_t seed, int begin, int end, int ranks) {
  // A subset is at most ceil(ranks / 2) runs of neighbours, and each run adds up to less than the
  // noise's range. A float holds 24 bits.
  const uint32_t runs = (static_cast<uint32_t>(ranks) + 1) / 2;
  return {.upper_key = boundary_key(seed, end),
          .lower_key = boundary_key(seed, begin),
          .shift = 8 + static_cast<uint32_t>(std::bit_width(runs - 1))};
}

void fill_words(Word* words, size_t count, DataPattern pattern) {
  for (size_t i = 0; i < count; ++i) words[i] = pattern.at(i);
}

uint64_t count_wrong_words(const Word* words, size_t count, DataPattern pattern) {
  uint64_t wrong = 0;
  for (size_t i = 0; i < count; ++i) wrong += words[i] == pattern.at(i) ? 0 : 1;
  return wrong;
}

}  // namespace muster::probe
