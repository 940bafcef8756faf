#include "features/placement/solve/bundling.h"

#include <algorithm>
#include <numeric>

namespace muster::placement {
namespace {

/// Which pods are tied together, at the depths taken in so far.
class Ties {
 public:
  explicit Ties(size_t pods) : leader_(pods) { std::iota(leader_.begin(), leader_.end(), 0); }

  int leader_of(int pod) {
    while (leader_[pod] != pod) pod = leader_[pod] = leader_[leader_[pod]];
    return pod;
  }
  void tie(int a, int b) {
    const int kept = leader_of(a);
    leader_[leader_of(b)] = kept;
  }

 private:
  std::vector<int> leader_;
};

/// The pods that are tied together at one depth.
struct Knot {
  /// The domain of its running pods, or -1.
  int anchor = -1;
  bool exclusive = false;
  std::vector<Piece> pieces;
};

class Bundler {
 public:
  Bundler(Board& board, const std::vector<int>& pods)
      : board_(board), ties_(board.problem.class_of_pod.size()) {
    for (const int node : board.problem.pinned_node) present_.push_back(node >= 0);
    for (const int pod : pods) {
      present_[pod] = true;
      loose_.push_back({.form = board.problem.class_of_pod[pod], .pod = pod});
    }
  }

  bool take_in(const std::vector<Bond>& bonds, int depth) {
    std::vector<int> exclusive_pods;
    bool any = false;
    for (const Bond& bond : bonds) {
      if (bond.depth != depth) continue;
      any = true;
      const int first = tie(*bond.pods);
      if (bond.exclusive && first >= 0) exclusive_pods.push_back(first);
    }
    if (!any) return true;
    std::vector<Knot> knots(present_.size());
    for (const int pod : exclusive_pods) {
      if (std::exchange(knots[ties_.leader_of(pod)].exclusive, true)) return false;
    }
    if (!anchor(knots, depth)) return false;
    gather(knots, depth);
    return true;
  }

  std::vector<Task> finish() {
    tasks_.push_back({0, std::move(loose_)});
    return std::move(tasks_);
  }

 private:
  /// Returns the first that is present, or -1.
  int tie(const std::vector<int>& pods) {
    int first = -1;
    board_.work += std::ssize(pods);
    for (const int pod : pods) {
      if (!present_[pod]) continue;
      if (first < 0) first = pod;
      ties_.tie(first, pod);
    }
    return first;
  }

  bool anchor(std::vector<Knot>& knots, int depth) {
    const std::vector<int>& pinned = board_.problem.pinned_node;
    for (int pod = 0; pod < std::ssize(pinned); ++pod) {
      if (pinned[pod] < 0) continue;
      const int domain = board_.domains.at(pinned[pod], depth);
      const int before = std::exchange(knots[ties_.leader_of(pod)].anchor, domain);
      if (before >= 0 && before != domain) return false;
    }
    return true;
  }

  void gather(std::vector<Knot>& knots, int depth) {
    board_.work += std::ssize(knots);
    for (Piece& piece : loose_) knots[ties_.leader_of(piece.pod)].pieces.push_back(std::move(piece));
    loose_.clear();
    for (Knot& knot : knots) {
      if (knot.anchor >= 0) {
        tasks_.push_back({knot.anchor, std::move(knot.pieces), knot.exclusive});
      } else if (knot.pieces.size() == 1 && !knot.exclusive) {
        loose_.push_back(std::move(knot.pieces[0]));
      } else if (!knot.pieces.empty()) {
        const int form = board_.form_of(knot.pieces, depth, knot.exclusive);
        const int first = knot.pieces[0].pod;
        loose_.push_back({form, first, std::move(knot.pieces)});
      }
    }
    std::sort(loose_.begin(), loose_.end(), [](const Piece& a, const Piece& b) { return a.pod < b.pod; });
  }

  Board& board_;
  Ties ties_;
  std::vector<bool> present_;
  /// The pieces that are in no task and no other piece yet.
  std::vector<Piece> loose_;
  std::vector<Task> tasks_;
};

}  // namespace

std::optional<std::vector<Task>> bundle(Board& board, const std::vector<int>& pods,
                                        const std::vector<Bond>& bonds) {
  Bundler bundler(board, pods);
  for (int depth = board.domains.node_depth() - 1; depth > 0; --depth) {
    if (!bundler.take_in(bonds, depth)) return std::nullopt;
  }
  return bundler.finish();
}

}  // namespace muster::placement
