#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/error.h"
#include "formats/cel/limits.h"

namespace muster::cel {

/// What goes wrong inside this library. Program turns it into an Error with a line and a column.
class SourceError : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;

  /// The byte of the source to blame. Functions leave it to the evaluator.
  std::optional<size_t> offset;
  /// A limit was passed. Unlike CEL's own errors, no && or || can absorb that.
  bool fatal = false;
};

[[noreturn]] void fail(const std::string& message);
[[noreturn]] void fail_at(size_t offset, const std::string& message);
[[noreturn]] void fail_limit(const std::string& message);

/// What is left of kMaxCost. Whatever can outgrow its input spends before it allocates.
class Budget {
 public:
  void spend(uint64_t cost) {
    if (cost > left_) refuse();
    left_ -= cost;
  }
  void spend_on_text(uint64_t bytes) { spend(1 + bytes / kBytesPerCost); }
  uint64_t spent() const { return kMaxCost - left_; }

 private:
  [[noreturn]] static void refuse();

  uint64_t left_ = kMaxCost;
};

}  // namespace muster::cel
