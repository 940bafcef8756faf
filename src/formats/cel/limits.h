#pragma once

#include <cstddef>
#include <cstdint>

namespace muster::cel {

constexpr size_t kMaxSourceBytes = 100'000;
/// How deep an expression may nest. Each operator of a chain counts, except for && and ||.
constexpr int kMaxDepth = 250;
/// How deep a value that an expression builds may nest.
constexpr int kMaxValueDepth = 500;
/// What one evaluation may cost. A step costs 1, and so does each value that is read or built, and each
/// kBytesPerCost of text. So this bounds memory as well as time.
constexpr uint64_t kMaxCost = 2'000'000;
constexpr uint64_t kBytesPerCost = 16;

}  // namespace muster::cel
