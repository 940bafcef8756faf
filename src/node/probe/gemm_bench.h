#pragma once

#include <cstdint>
#include <vector>

#include "node/probe/device.h"
#include "node/probe/participant.h"

namespace muster::probe {

/// Multiplications done, and the time they took.
struct GemmWork {
  double operations = 0;
  double seconds = 0;
  bool corrupt = false;

  void add(const GemmWork& more) {
    operations += more.operations;
    seconds += more.seconds;
    corrupt = corrupt || more.corrupt;
  }
  double tflops() const { return operations / seconds / 1e12; }
};

/// Multiplies two random matrices again and again on one device, and checks every product.
///
/// The entries are whole numbers that use all of bfloat16's significand, and whose sums a float holds
/// exactly. So there is one right answer, in any order of adding. The host proves the first product with
/// integers, and the device compares all later ones with it. Throws Failure.
class GemmBench {
 public:
  /// How many products are timed at once, each into a buffer of its own.
  static constexpr int kBatch = 8;

  GemmBench(Participant& node, Device& device, bool drilled);

  /// `count` is at most kBatch. Wrong results are also reported to the node.
  GemmWork run(int count);

 private:
  std::vector<Word> load_matrix(Word* to, uint64_t seed);
  void prove_reference();

  Participant& node_;
  Device& device_;
  /// The corrupt drill strikes this device.
  bool drilled_;
  size_t side_;
  Word* a_ = nullptr;
  Word* b_ = nullptr;
  Word* reference_ = nullptr;
  Word* products_ = nullptr;
  bool proven_ = false;
};

}  // namespace muster::probe
