#pragma once

#include <string>

#include "formats/cel/program.h"

namespace muster {

/// What the comparable groups measured, this one included.
struct PeerFigures {
  double median = 0;
  double best = 0;
};

/// A CEL condition over `value`, and optionally `median` and `best`, that a measurement must meet.
class Threshold {
 public:
  /// Throws InvalidInput unless the expression compiles and gives true or false.
  explicit Threshold(const std::string& expression);

  const std::string& expression() const { return program_.source(); }
  bool reads_value() const { return program_.reads("value"); }
  bool reads_peers() const { return program_.reads("median") || program_.reads("best"); }
  /// Throws InvalidInput if it cannot be evaluated for these figures.
  bool holds(double value, PeerFigures peers) const;

 private:
  cel::Program program_;
};

}  // namespace muster
