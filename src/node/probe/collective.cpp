#include "node/probe/collective.h"

#include <algorithm>

namespace muster::probe {

CollectiveShape::CollectiveShape(Collective kind, uint64_t bytes_asked, int own_rank, int all_ranks)
    : collective(kind),
      rank(own_rank),
      ranks(all_ranks),
      count(bytes_asked / sizeof(Word)),
      send_words(count),
      receive_words(count) {
  if (kind == Collective::kAllReduce || kind == Collective::kSendrecv) return;
  // Each rank's share is a multiple of 16 bytes.
  count = count / ranks / 4 * 4;
  send_words = kind == Collective::kAllGather ? count : count * ranks;
  receive_words = kind == Collective::kReduceScatter ? count : count * ranks;
  if (kind == Collective::kAllGather) send_offset = count * rank;
  if (kind == Collective::kReduceScatter) receive_offset = count * rank;
}

uint64_t CollectiveShape::bytes() const { return std::max(send_words, receive_words) * sizeof(Word); }

double CollectiveShape::alg_gbps(double seconds) const {
  return seconds > 0 ? static_cast<double>(bytes()) / 1e9 / seconds : 0;
}

double CollectiveShape::bus_gbps(double seconds) const {
  if (collective == Collective::kSendrecv) return alg_gbps(seconds);
  return alg_gbps(seconds) * (collective == Collective::kAllReduce ? 2 : 1) * (ranks - 1) / ranks;
}

DataPattern CollectiveShape::input(uint64_t seed) const {
  return reduces(collective) ? sum_pattern(seed, rank, rank + 1, ranks) : bit_pattern(seed, rank);
}

DataPattern CollectiveShape::output(uint64_t seed, size_t block) const {
  if (reduces(collective)) return sum_pattern(seed, 0, ranks, ranks).from(receive_offset);
  if (collective == Collective::kSendrecv) return bit_pattern(seed, (rank + ranks - 1) % ranks);
  return bit_pattern(seed, static_cast<int>(block))
      .from(collective == Collective::kAlltoall ? count * rank : 0);
}

}  // namespace muster::probe
