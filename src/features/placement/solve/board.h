#pragma once

#include <deque>
#include <map>
#include <vector>

#include "features/placement/solve/ledger.h"

namespace muster::placement {

/// What interchangeable pieces have in common.
struct Form {
  /// A piece of this form lies within one domain at this depth; a pod within one node.
  int depth = 0;
  bool exclusive = false;
  /// The forms of its parts, each with how many it has. Empty for a pod.
  std::map<int, int> parts;
  int pods = 1;
  /// The class that its commonest part has, by which one domain is called tighter than another.
  int pod_class = 0;
  /// By measure.
  std::vector<int64_t> weight;

  bool is_pod() const { return parts.empty(); }
};

/// A pod, or pieces that must lie within one domain.
struct Piece {
  int form = 0;
  /// Its first.
  int pod = 0;
  std::vector<Piece> parts;
};

/// Pieces that are to go within one domain.
struct Task {
  int domain = 0;
  std::vector<Piece> pieces;
  /// An exclusive group has the domain already.
  bool claimed = false;
};

/// The ledger, the forms met so far, and a count of the work done, by which searches are bounded: unlike the
/// time it is the same on every run.
class Board {
 public:
  explicit Board(const Problem& of_problem);

  /// The form of a pod is its class.
  const Form& form(int id) const { return forms_[id]; }
  int form_of(const std::vector<Piece>& parts, int depth, bool exclusive);

  /// No more pieces of `form` fit within `domain`. If they are all there is, and each has parts of one form,
  /// then so many do fit, anti-affinity aside.
  int64_t copies(int form, int domain);
  /// Orders pieces so that those with the fewest places to go come first, and equal forms side by side.
  bool is_harder(int a, int b) const;

  const Problem& problem;
  const DomainTree& domains;
  Ledger ledger;
  int64_t work = 0;

 private:
  struct Remembered {
    uint64_t version = 0;
    int64_t copies = 0;
  };

  std::deque<Form> forms_;
  std::map<std::tuple<int, bool, std::map<int, int>>, int> form_ids_;
  /// By form, then by domain.
  std::vector<std::vector<Remembered>> remembered_;
  /// By class, on the empty ledger.
  std::vector<int64_t> cluster_room_;
};

}  // namespace muster::placement
