#pragma once

#include <map>
#include <string>
#include <string_view>

#include "features/nvlink/model/domain.h"

namespace muster::nvlink {

/// Reads what `nvidia-smi nvlink -s` and `nvidia-smi nvlink -gt d` print.
class NvlinkListing {
 public:
  /// False if the line is no part of either.
  bool read(std::string_view line);
  /// Sets the links and byte counters of the GPU, found by its UUID or else its index, as far as they were
  /// listed. A link that is left out, and that another GPU of the host lists or that is among the
  /// `known_links` of earlier listings, is down.
  void describe(DomainGpu& gpu, int known_links) const;
  bool empty() const { return entries_.empty(); }

 private:
  struct Entry {
    std::string uuid;
    std::map<int, bool> up;
    bool all_down = false;
    /// Another entry follows, so this one is not cut off.
    bool whole = false;
    std::map<int, uint64_t> sent;
    std::map<int, uint64_t> received;
  };

  std::map<int, Entry> entries_;
  Entry* current_ = nullptr;
};

}  // namespace muster::nvlink
