#pragma once

#include <cstdint>

#include "node/probe/pattern.h"

namespace muster::probe {

enum class Collective { kAllReduce, kAllGather, kReduceScatter, kAlltoall, kSendrecv };

constexpr bool reduces(Collective collective) {
  return collective == Collective::kAllReduce || collective == Collective::kReduceScatter;
}

/// False where sending from and receiving into one buffer is a race, so that it can only be timed.
constexpr bool defined_in_place(Collective collective) {
  return collective != Collective::kAlltoall && collective != Collective::kSendrecv;
}

/// One rank's part in a collective of one size, as nccl-tests lays it out. All in words.
struct CollectiveShape {
  CollectiveShape(Collective kind, uint64_t bytes_asked, int own_rank, int all_ranks);

  /// The size that is printed, and that bandwidth is computed from.
  uint64_t bytes() const;
  double alg_gbps(double seconds) const;
  double bus_gbps(double seconds) const;

  DataPattern input(uint64_t seed) const;
  /// The output is blocks of `count` words; this is what each must hold.
  DataPattern output(uint64_t seed, size_t block) const;
  size_t output_blocks() const { return count == 0 ? 0 : receive_words / count; }

  Collective collective;
  int rank;
  int ranks;
  /// The count that the library is given.
  size_t count;
  size_t send_words;
  size_t receive_words;
  /// Where each side lies within the one buffer of an in-place run.
  size_t send_offset = 0;
  size_t receive_offset = 0;
};

}  // namespace muster::probe
