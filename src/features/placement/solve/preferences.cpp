#include "features/placement/solve/preferences.h"

#include <algorithm>
#include <span>

namespace muster::placement {
namespace {

/// Up to so many preferences, every choice among them is weighed.
constexpr size_t kFewPreferences = 16;
/// With more, like groups are given up after so many of them have failed in a row.
constexpr int kMostMissesInRow = 3;
constexpr int64_t kWorkOfWeighing = 1'000'000;
constexpr int64_t kWorkOfGranting = 30'000'000;

/// A preference is granted by making a bond of it, for good, once a placement with that bond has been found.
class Granter {
 public:
  Granter(Board& board, const std::vector<int>& pods, const std::vector<Bond>& required,
          const std::vector<Bond>& preferences, std::vector<int> nodes)
      : board_(board),
        pods_(pods),
        required_(required),
        preferences_(preferences),
        best_{std::vector<int>(preferences.size()), std::move(nodes)} {}

  Solution run() {
    last_work_ = board_.work + kWorkOfGranting;
    const Grants none = best_;
    grant_all(0);
    if (preferences_.size() <= kFewPreferences) {
      last_work_ = board_.work + kWorkOfWeighing;
      weigh(none, 0);
    } else if (count_met(best_) + 1 < preferences_.size()) {
      gave_up_ = true;
    }
    last_work_ = board_.work + kWorkOfGranting;
    for (int wider = 1; wider < board_.domains.node_depth(); ++wider) grant_all(wider);
    return {std::move(best_.nodes), gave_up_};
  }

 private:
  struct Grants {
    /// By preference; 0 for none.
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
    for (const size_t preference : more) {
      grants.depths[preference] = preferences_[preference].depth - wider;
      kept_already &= board_.domains.shared_depth(*preferences_[preference].pods, grants.nodes) >=
                      grants.depths[preference];
    }
    if (kept_already) return grants;
    Solution tried{.gave_up = true};
    if (board_.work <= last_work_) {
      std::vector<Bond> bonds = required_;
      for (size_t preference = 0; preference < preferences_.size(); ++preference)
        bonds.push_back({preferences_[preference].pods, grants.depths[preference]});
      tried = attempt(board_, pods_, bonds, kBriefSearch);
    }
    gave_up_ |= tried.gave_up;
    if (!tried.nodes) return std::nullopt;
    grants.nodes = std::move(*tried.nodes);
    return grants;
  }

  void grant_all(int wider) {
    for (size_t next = 0; next < preferences_.size();) {
      const Bond& first = preferences_[next];
      std::vector<size_t> alike;
      for (; next < preferences_.size() && preferences_[next].depth == first.depth &&
             preferences_[next].pods->size() == first.pods->size();
           ++next) {
        if (best_.depths[next] == 0 && first.depth > wider) alike.push_back(next);
      }
      misses_ = 0;
      grant_by_halves(alike, wider);
    }
  }

  void grant_by_halves(std::span<const size_t> some, int wider) {
    if (some.empty() || (preferences_.size() > kFewPreferences && misses_ >= kMostMissesInRow)) return;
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

  /// Granting in order may spend on one preference what would have served two.
  void weigh(const Grants& grants, size_t next) {
    // All of them together have been tried.
    const size_t most = std::min(count_met(grants) + preferences_.size() - next, preferences_.size() - 1);
    if (most <= count_met(best_)) return;
    if (next == preferences_.size()) {
      best_ = grants;
      return;
    }
    if (const auto more = with(grants, {&next, 1}, 0)) weigh(*more, next + 1);
    weigh(grants, next + 1);
  }

  Board& board_;
  const std::vector<int>& pods_;
  const std::vector<Bond>& required_;
  const std::vector<Bond>& preferences_;
  Grants best_;
  int64_t last_work_ = 0;
  int misses_ = 0;
  bool gave_up_ = false;
};

}  // namespace

Solution place_with_preferences(Board& board, const std::vector<int>& pods, const std::vector<Bond>& required,
                                std::vector<Bond> preferences) {
  std::erase_if(preferences, [](const Bond& preference) { return preference.pods->size() < 2; });
  if (preferences.empty()) return attempt(board, pods, required, kThoroughSearch);
  std::vector<Bond> everything = required;
  everything.insert(everything.end(), preferences.begin(), preferences.end());
  Solution ideal = attempt(board, pods, everything, kWorkOfWeighing);
  if (ideal.nodes) return ideal;

  Solution plain = attempt(board, pods, required, kThoroughSearch);
  if (!plain.nodes) return plain;
  std::stable_sort(preferences.begin(), preferences.end(), [](const Bond& a, const Bond& b) {
    return std::pair(a.pods->size(), -a.depth) < std::pair(b.pods->size(), -b.depth);
  });
  Solution granted = Granter(board, pods, required, preferences, std::move(*plain.nodes)).run();
  granted.gave_up |= ideal.gave_up;
  return granted;
}

}  // namespace muster::placement
