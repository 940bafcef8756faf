#pragma once

#include <map>
#include <span>
#include <vector>

#include "diagnosis/collectives/parts.h"

namespace muster::diagnosis {

/// How many faults of each family there seem to be.
using Census = std::map<Family, double>;

/// The share of such parts' faults that need more than `stress` to show.
double share_needing_more(PartKind kind, int stress);

/// Lists the ways in which a part may be at fault. It refers to its arguments.
class HypothesisFramer {
 public:
  HypothesisFramer(std::span<const Sample> samples, const Layout& layout, const Likelihood& likelihood,
                   const Census& census, bool thorough);

  /// `population` is how many parts of the kind there are. Returns none for a part with no anomalous run.
  std::vector<Hypothesis> frame(const Part& part, double population) const;

 private:
  struct Framed {
    std::vector<Hypothesis> hypotheses;
    /// For each, its odds if other faults excuse all that they can.
    std::vector<double> bounds;
  };

  /// Adds `kind` with each effect and chance. `share` is that of its scope and stress.
  void add_effects(const Part& part, double population, Hypothesis kind, double share, Framed& framed) const;
  bool can_cause(const Part& part, const Hypothesis& kind, Effect effect) const;
  /// By exposure, whether it is of a family whose every figure `kind` reaches. Empty if none is.
  std::vector<bool> unseen_by_peers(const Part& part, const Hypothesis& kind) const;
  void add_losses(const Part& part, Hypothesis one, const std::vector<bool>& unseen, Framed& framed) const;
  double family_odds(const Family& family, double population) const;
  void add_if_worth_weighing(const Part& part, const Hypothesis& hypothesis, Framed& framed) const;

  std::span<const Sample> samples_;
  const Layout& layout_;
  const Likelihood& likelihood_;
  const Census& census_;
  bool thorough_;
  /// How many samples of each family have a figure.
  std::map<std::pair<int, Path>, size_t> timed_;
  /// Set if there are just two leaves, to the uplink that stands for the way between them.
  std::optional<int> only_uplink_;
};

}  // namespace muster::diagnosis
