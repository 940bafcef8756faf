#include "node/probe/gemm_bench.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/random.h"
#include "node/probe/drills.h"

namespace muster::probe {
namespace {

size_t fitting_side(Device& device) {
  // Most of the memory stays free, for burn-in's collectives.
  const uint64_t room = device.usable_bytes() / 8;
  size_t side = device.matrix_side();
  while (side > 16 && side * side * sizeof(Word) * (GemmBench::kBatch + 2) > room) side /= 2;
  return side;
}

/// As a residue modulo 2^64.
uint64_t matrix_entry(const std::vector<Word>& pairs, size_t index) {
  const Word bits = index % 2 == 0 ? pairs[index / 2] << 16 : pairs[index / 2] & 0xFFFF0000U;
  return static_cast<int64_t>(std::bit_cast<float>(bits));
}

/// Nothing if a value is not a whole number in a float's exact range.
std::optional<uint64_t> weighted_sum(const Word* row, const std::vector<uint64_t>& weights) {
  uint64_t sum = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    const auto value = std::bit_cast<float>(row[i]);
    if (!(std::abs(value) <= 0x1p24F)) return std::nullopt;
    const auto whole = static_cast<int64_t>(value);
    if (static_cast<float>(whole) != value) return std::nullopt;
    sum += static_cast<uint64_t>(whole) * weights[i];
  }
  return sum;
}

}  // namespace

GemmBench::GemmBench(Participant& node, Device& device, bool drilled)
    : node_(node), device_(device), drilled_(drilled), side_(fitting_side(device)) {
  const size_t entries = side_ * side_;
  a_ = device.allocate(entries / 2);
  b_ = device.allocate(entries / 2);
  reference_ = device.allocate(entries);
  products_ = device.allocate(entries * kBatch);
  prove_reference();
}

/// Entries from -127 to 127, around zero. At a side of 8192 a sum's deviation is below 2^19, which leaves
/// 16 deviations to 2^23, where tensor cores may begin to round.
std::vector<Word> GemmBench::load_matrix(Word* to, uint64_t seed) {
  std::array<Word, 256> bfloat16{};
  for (int i = 1; i < 256; ++i) bfloat16[i] = std::bit_cast<Word>(static_cast<float>(i - 128)) >> 16;
  const DataPattern noise = bit_pattern(seed, 0);
  std::vector<Word> pairs(side_ * side_ / 2);
  fill_words(pairs.data(), pairs.size(), noise);
  for (Word& pair : pairs) pair = bfloat16[pair >> 24] << 16 | bfloat16[pair >> 16 & 0xFF];
  device_.upload(to, pairs.data(), pairs.size());
  device_.wait();
  return pairs;
}

/// Freivalds' check: (B A') x = B (A' x) for a random x, which takes n^2 steps. As x is odd, one wrong
/// entry in a row always shows; several cancel with a chance below 2^-38.
void GemmBench::prove_reference() {
  Random random(current_time().time_since_epoch().count());
  std::vector<uint64_t> weights(side_);
  for (uint64_t& weight : weights) weight = random.next() | 1;

  // Every device gets the same matrices, since the power drawn, and so the clock, depends on the data.
  std::vector<uint64_t> weighted_a(side_);
  std::vector<Word> host = load_matrix(a_, 1);
  for (size_t i = 0; i < side_; ++i) {
    for (size_t k = 0; k < side_; ++k) weighted_a[k] += matrix_entry(host, i * side_ + k) * weights[i];
  }
  std::vector<uint64_t> expected(side_);
  host = load_matrix(b_, 2);
  for (size_t j = 0; j < side_; ++j) {
    for (size_t k = 0; k < side_; ++k) expected[j] += matrix_entry(host, j * side_ + k) * weighted_a[k];
  }

  device_.multiply(reference_, a_, b_, side_);
  device_.wait();
  size_t wrong_rows = 0;
  for (const size_t first : {size_t{0}, side_ / 2}) {
    device_.download(host.data(), reference_ + first * side_, host.size());
    device_.wait();
    for (size_t j = 0; j < side_ / 2; ++j) {
      if (weighted_sum(&host[j * side_], weights) != expected[first + j]) ++wrong_rows;
    }
  }
  proven_ = wrong_rows == 0;
  if (proven_) return;
  node_.report(Failure(
      Cause::kCorrupt,
      fmt::format("a matrix product differs from the exact result in {} of {} rows", wrong_rows, side_),
      device_.info().name));
}

GemmWork GemmBench::run(int count) {
  const size_t entries = side_ * side_;
  // Cleared first, so that the last batch's products cannot pass for these.
  device_.fill(products_, entries * count, bit_pattern(0, 0));
  const double seconds = time_work(device_, node_.place.drills, [&] {
    for (int i = 0; i < count; ++i) device_.multiply(products_ + i * entries, a_, b_, side_);
  });
  if (drilled_) flip_bit(device_, products_);
  for (int i = 0; i < count; ++i) device_.compare(products_ + i * entries, reference_, entries);
  const uint64_t wrong = device_.take_wrong();
  if (wrong > 0) {
    node_.report(Failure(Cause::kCorrupt,
                         fmt::format("{} in {} of a matrix product", count_of(wrong, "wrong value"),
                                     count_of(count, "repeat")),
                         device_.info().name));
  }
  return {.operations = 2.0 * static_cast<double>(entries * side_) * count,
          .seconds = seconds,
          .corrupt = wrong > 0 || !proven_};
}

}  // namespace muster::probe
