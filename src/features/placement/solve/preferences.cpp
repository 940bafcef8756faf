#include "features/placement/solve/preferences.h"

#include <algorithm>
#include <span>

namespace muster::placement {
namespace {

/// Up to so many wishes, every choice among them is weighed.
constexpr size_t kFewWishes = 16;
/// With more, like groups are given up after so many of them have failed in a row.
constexpr int kMostMissesInRow = 3;
constexpr int64_t kWorkOfWeighing = 1'000'000;
constexpr int64_t kWorkOfGranting = 30'000'000;

/// A wish is granted by making a bond of it, for good, once a placement with that bond has been found.
class Granter {
 public:
  Granter(Board& board, const std::vector<int>& pods, const std::vector<Bond>& required,
          const std::vector<Bond>& wishes, std::vector<int> nodes)
      : board_(board),
        pods_(pods),
        required_(required),
        wishes_(wishes),
        best_{std::vector<int>(wishes.size()), std::move(nodes)} {}

  Attempt run() {
    last_work_ = board_.work + kWorkOfGranting;
    const Grants none = best_;
    grant_all(0);
    if (wishes_.size() <= kFewWishes) {
      last_work_ = board_.work + kWorkOfWeighing;
      weigh(none, 0);
    } else if (count_met(best_) + 1 < wishes_.size()) {
      gave_up_ = true;
    }
    last_work_ = board_.work + kWorkOfGranting;
    for (int wider = 1; wider < board_.domains.node_depth(); ++wider) grant_all(wider);
    return {std::move(best_.nodes), gave_up_};
  }

 private:
  struct Grants {
    /// By wish; 0 for none.
    std::vector<int> depths;
    /// A placement that keeps them.
    std::vector<int> nodes;
  };

  static size_t count_met(const Grants& grants) {
    return grants.depths.size() - std::ranges::count(grants.depths, 0);
  }

  /// `grants` and some more, each `wider` levels broader than wished.
  std::optional<Grants> with(Grants grants, std::span<const size_t> more, int wider) {
    bool kept_already = true;
    for (const size_t wish : more) {
      grants.depths[wish] = wishes_[wish].depth - wider;
      kept_already &= board_.domains.shared_depth(*wishes_[wish].pods, grants.nodes) >= grants.depths[wish];
    }
    if (kept_already) return grants;
    Attempt tried{.gave_up = true};
    if (board_.work <= last_work_) {
      std::vector<Bond> bonds = required_;
      for (size_t wish = 0; wish < wishes_.size(); ++wish)
        bonds.push_back({wishes_[wish].pods, grants.depths[wish]});
      tried = attempt(board_, pods_, bonds, kBriefSearch);
    }
    gave_up_ |= tried.gave_up;
    if (!tried.nodes) return std::nullopt;
    grants.nodes = std::move(*tried.nodes);
    return grants;
  }

  void grant_all(int wider) {
    for (size_t next = 0; next < wishes_.size();) {
      const Bond& first = wishes_[next];
      std::vector<size_t> alike;
      for (; next < wishes_.size() && wishes_[next].depth == first.depth &&
             wishes_[next].pods->size() == first.pods->size();
           ++next) {
        if (best_.depths[next] == 0 && first.depth > wider) alike.push_back(next);
      }
      misses_ = 0;
      grant_by_halves(alike, wider);
    }
  }

  void grant_by_halves(std::span<const size_t> some, int wider) {
    if (some.empty() || (wishes_.size() > kFewWishes && misses_ >= kMostMissesInRow)) return;
    if (auto grants = with(best_, some, wider)) {
      best_ = std::move(*grants);
      misses_ = 0;
    } else if (some.size() == 1) {
      ++misses_;
    } else {
      grant_by_halves(some.first(some.size() / 2), wider);
      grant_by_halves(some.subspan(some.size() / 2), wider);
    }
  }

  /// Granting in order may spend on one wish what would have served two.
  void weigh(const Grants& grants, size_t next) {
    // All of them together have been tried.
    const size_t most = std::min(count_met(grants) + wishes_.size() - next, wishes_.size() - 1);
    if (most <= count_met(best_)) return;
    if (next == wishes_.size()) {
      best_ = grants;
      return;
    }
    if (const auto more = with(grants, {&next, 1}, 0)) weigh(*more, next + 1);
    weigh(grants, next + 1);
  }

  Board& board_;
  const std::vector<int>& pods_;
  const std::vector<Bond>& required_;
  const std::vector<Bond>& wishes_;
  Grants best_;
  int64_t last_work_ = 0;
  int misses_ = 0;
  bool gave_up_ = false;
};

}  // namespace

Attempt place_with_wishes(Board& board, const std::vector<int>& pods, const std::vector<Bond>& required,
                          std::vector<Bond> wishes) {
  std::erase_if(wishes, [](const Bond& wish) { return wish.pods->size() < 2; });
  if (wishes.empty()) return attempt(board, pods, required, kThoroughSearch);
  std::vector<Bond> everything = required;
  everything.insert(everything.end(), wishes.begin(), wishes.end());
  Attempt ideal = attempt(board, pods, everything, kWorkOfWeighing);
  if (ideal.nodes) return ideal;

  Attempt plain = attempt(board, pods, required, kThoroughSearch);
  if (!plain.nodes) return plain;
  std::stable_sort(wishes.begin(), wishes.end(), [](const Bond& a, const Bond& b) {
    return std::pair(a.pods->size(), -a.depth) < std::pair(b.pods->size(), -b.depth);
  });
  Attempt granted = Granter(board, pods, required, wishes, std::move(*plain.nodes)).run();
  granted.gave_up |= ideal.gave_up;
  return granted;
}

}  // namespace muster::placement
