#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace muster::diagnosis {

/// One direction of a cable, or a switch.
using PartId = int32_t;
inline constexpr PartId kNoPart = -1;

struct PartPrior {
  bool is_switch = false;
  /// The other direction of its cable.
  PartId twin = kNoPart;
};

struct Passage {
  PartId part = kNoPart;
  /// Below 1 where it is one of several that the traffic may have taken.
  float chance = 1;
};

/// The links at its two ends, which are certain, and where its other parts lie in a pool. Routes may share
/// those.
struct PathRoute {
  PartId first = kNoPart;
  PartId last = kNoPart;
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct RoutePool {
  std::vector<Passage> passages;

  std::span<const Passage> middle(const PathRoute& route) const {
    return std::span(passages).subspan(route.begin, route.end - route.begin);
  }

  /// Of at least two parts, the first and the last being certain.
  PathRoute add(std::span<const Passage> parts) {
    const auto begin = static_cast<uint32_t>(passages.size());
    passages.insert(passages.end(), parts.begin() + 1, parts.end() - 1);
    return {parts.front().part, parts.back().part, begin, static_cast<uint32_t>(passages.size())};
  }

  void for_each(const PathRoute& route, auto&& visit) const {
    if (route.first != kNoPart) visit(Passage{route.first});
    for (const Passage& passage : middle(route)) visit(passage);
    if (route.last != kNoPart) visit(Passage{route.last});
  }
};

/// One observation, from any source: which parts it went through, under what load, and what was seen.
struct PathSample {
  enum class Kind : uint8_t {
    /// `lost` of `sent` packets.
    kLoss,
    /// The path carried `value` times what sound ones do.
    kRate,
    /// It carried at least that.
    kLeastRate,
    /// The part's own evidence, such as an error counter. `value` is its likelihood ratio.
    kOwn,
  };

  PathRoute route;
  Kind kind = Kind::kLoss;
  /// The chance that a defect which needs load would show.
  float load = 0;
  int32_t sent = 0;
  int32_t lost = 0;
  float value = 0;
  /// For the caller.
  int32_t source = 0;
};

}  // namespace muster::diagnosis
