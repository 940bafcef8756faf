#pragma once

#include <map>
#include <span>
#include <vector>

#include "run/plan/diagnosis/parts.h"

namespace muster::diagnosis {

/// Faults of one family are thought the likelier, the more of them a cluster has shown.
struct Family {
  PartKind kind = PartKind::kNode;
  Ending ending = Ending::kRan;
  bool intermittent = false;
  bool needs_stress = false;

  auto operator<=>(const Family&) const = default;
};

/// How many faults of each family there seem to be.
using Census = std::map<Family, double>;

/// One way in which a part may be at fault. A part has at most one.
struct Hypothesis {
  /// It shows in runs on these paths that have at least this stress.
  Paths paths = kEveryPath;
  int stress = 0;
  /// The greatest stress that it has borne without showing, or 0.
  int borne = 0;
  Effect effect = kNoEffect;
  /// The share of those runs in which it shows.
  double chance = 1;
  Family family;
  /// Its odds against a sound part, before any run.
  double prior = 0;
  double probability = 0;

  bool reaches(const Exposure& exposure) const {
    return exposure.stress >= stress && (exposure.path & paths) != 0;
  }
};

/// A part that was in an anomalous run, with the hypotheses that are worth weighing.
struct Suspect {
  Part part;
  std::vector<Hypothesis> hypotheses;
  double probability = 0;
};

/// The share of such parts' faults that need more than `stress` to show.
double share_needing_more(PartKind kind, int stress);

/// `population` is how many parts of the kind there are. Returns none for a part with no anomalous run.
std::vector<Hypothesis> frame_hypotheses(const Part& part, double population, std::span<const Sample> samples,
                                         const Likelihood& likelihood, const Census& census, bool thorough);

}  // namespace muster::diagnosis
