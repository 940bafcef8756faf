#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

/// A seeded generator (SplitMix64). Unlike the standard distributions it gives the same numbers with
/// every standard library, so a seed replays anywhere. Not for secrets.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}
  /// A stream of its own for each `purpose`, whatever was drawn elsewhere.
  Random(uint64_t seed, std::string_view purpose);

  uint64_t next();
  /// In [0, 1).
  double uniform();
  /// In [0, bound).
  size_t below(size_t bound);
  /// Mean 0, standard deviation 1.
  double normal();

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  uint64_t state_;
};

/// FNV-1a: the same in every release, so it may name stored things.
uint64_t stable_hash(std::string_view text);

}  // namespace muster
