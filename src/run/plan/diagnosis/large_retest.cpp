#include "run/plan/diagnosis/large_retest.h"

#include <cmath>

namespace muster::diagnosis {
namespace {

double bits(double probability) { return probability > 0 ? -probability * std::log2(probability) : 0; }

/// A way to spread the suspects. Those left out are told apart by not being there.
struct Spread {
  int size = 0;
  int groups = 0;
  int tested = 0;
};

class LargeRetest {
 public:
  LargeRetest(Round& round, Path path, const std::vector<const Case*>& suspects)
      : round_(round),
        state_(round.state()),
        path_(path),
        suspects_(suspects),
        count_(static_cast<int>(suspects.size())) {
    const int reach = state_.reach_of(suspects[0]->part().index, path);
    for (const int node : round.spare()) spare_ += state_.reach_of(node, path) == reach ? 1 : 0;
    for (const Case* one : suspects) {
      failed_at_ = std::max(failed_at_, size_needed(*one));
      lasting_ = std::max(lasting_, std::min(1.0, 2 * state_.doubt_about(*one)));
    }
  }

  void add() {
    const Spread spread = best_spread();
    const Nodes shunned = constant_companions();
    for (const Nodes& suspects : deal(spread)) {
      const Nodes group = round_.fill_shunning(suspects, path_, spread.size, shunned);
      if (std::ssize(group) * 2 > spread.size) round_.add(group, path_, kRetest);
    }
  }

 private:
  /// The nodes that were there whenever the likeliest suspect failed. Beside them it cannot be told from a
  /// pair.
  Nodes constant_companions() const {
    const std::vector<int>& shown = suspects_[0]->shown;
    if (shown.size() < 2) return {};
    Nodes companions = state_.samples[shown.back()].nodes;
    for (const int i : shown)
      std::erase_if(companions,
                    [&](int node) { return !std::ranges::binary_search(state_.samples[i].nodes, node); });
    return companions;
  }

  /// Each group that takes a suspect out of its rack crosses that rack's uplink.
  int most_groups() const {
    std::map<int, int> ways_out;
    for (const Case* one : suspects_) {
      const std::vector<int>& above = state_.layout.above[one->part().index];
      if (above.empty() || path_ == Path::kNvlink) return count_;
      ways_out[above[0]] = state_.layout.switches[above[0]].quiet_flows();
    }
    int most = 0;
    for (const auto& [leaf, flows] : ways_out) most += flows;
    return std::min(most, count_);
  }

  /// Smaller groups tell more suspects apart, but may be too small to show the fault.
  Spread best_spread() const {
    const int pool = count_ + spare_;
    const int most = most_groups();
    std::set<int, std::greater<>> sizes = {std::min(failed_at_, pool), std::min(failed_at_, pool) * 3 / 4};
    for (int shares = 2; shares < pool; shares += 1 + shares / 4)
      sizes.insert(std::min(failed_at_, pool / shares));
    Spread best{*sizes.begin(), 1, count_};
    double most_told = 0;
    for (const int size : sizes) {
      if (size <= state_.settings.small) break;
      const int groups = std::min(pool / size, most);
      const int all = std::min(count_, groups * size);
      const int fewer =
          std::clamp((count_ * groups + groups) / (groups + 1), std::min(all, groups * size - spare_), all);
      for (const Spread spread : {Spread{size, groups, all}, Spread{size, groups, fewer}}) {
        if (const double told = worth_of(spread); told > most_told) {
          most_told = told;
          best = spread;
        }
      }
    }
    return best;
  }

  /// About how many bits of what is wanted the runs will give.
  double worth_of(const Spread& spread) const {
    double showing = 0;
    double weight = 1e-300;
    for (size_t i = 0; i < suspects_.size(); i += 1 + suspects_.size() / 32) {
      showing += suspects_[i]->weight * chance_of_showing(*suspects_[i], spread.size);
      weight += suspects_[i]->weight;
    }
    showing /= weight;
    const double tested = 1.0 * spread.tested / count_;
    const double caught = showing * tested;
    // Of the outcome's entropy, part is only about how large a group the fault needs. That helps while there
    // are rounds of searching ahead.
    const double about_size = tested * (bits(showing) + bits(1 - showing));
    const double about_culprit = spread.groups * bits(caught / spread.groups) + bits(1 - caught) - about_size;
    const double search = about_culprit + (count_ > 2 * spread.groups ? kPolicy.side_worth * about_size : 0) +
                          kPolicy.side_worth * caught;
    // If it was a hiccup, only a run that would have shown the fault says so. A copy also has peers.
    return (lasting_ * search + (1 - lasting_) * 3 * caught * caught) *
           (spread.size == failed_at_ ? kPolicy.same_size_bonus : 1);
  }

  /// Gives the groups about equal shares of the suspicion, keeping neighbours together.
  std::vector<Nodes> deal(const Spread& spread) const {
    double left = 0;
    for (const Case* one : suspects_) left += one->weight;
    std::vector<Nodes> dealt;
    Nodes rest;
    for (const Case* one : std::span(suspects_).first(spread.tested)) {
      const int free_groups = spread.groups - static_cast<int>(dealt.size());
      const bool can_fill = (std::ssize(dealt) + 1) * (spread.size - 1) <= spare_;
      if (rest.empty() && can_fill && free_groups > 0 && one->weight * std::max(free_groups, 2) > left) {
        dealt.push_back({one->part().index});
        left -= one->weight;
      } else if (std::ssize(rest) < free_groups * spread.size) {
        rest.push_back(one->part().index);
      }
    }
    std::ranges::sort(rest);
    const ptrdiff_t shares = std::min(spread.groups - std::ssize(dealt), std::ssize(rest));
    for (ptrdiff_t i = 0; i < shares; ++i)
      dealt.emplace_back(rest.begin() + std::ssize(rest) * i / shares,
                         rest.begin() + std::ssize(rest) * (i + 1) / shares);
    return dealt;
  }

  Round& round_;
  const Assessment& state_;
  Path path_;
  const std::vector<const Case*>& suspects_;
  int count_;
  int spare_ = 0;
  int failed_at_ = 0;
  /// How far to plan for a lasting cause rather than a hiccup.
  double lasting_ = 0;
};

}  // namespace

double chance_of_showing(const Case& one, int size) {
  double showing = 0;
  double total = 1e-300;
  for (const Hypothesis& hypothesis : one.suspect->hypotheses) {
    if (one.stays_away && hypothesis.chance < 1) continue;
    const auto beyond = [](int stress) { return share_needing_more(PartKind::kNode, stress); };
    const double share =
        (beyond(hypothesis.borne) - beyond(std::clamp(size, hypothesis.borne, hypothesis.stress))) /
        (beyond(hypothesis.borne) - beyond(hypothesis.stress));
    showing += hypothesis.probability * hypothesis.chance * share;
    total += hypothesis.probability * hypothesis.chance;
  }
  return showing / total;
}

int size_needed(const Case& one) {
  if (!one.stays_away) return std::max(one.best->stress, one.size_to_retest);
  return std::ranges::max(
             one.suspect->hypotheses, {},
             [](const Hypothesis& hypothesis) { return hypothesis.chance == 1 ? hypothesis.probability : 0; })
      .stress;
}

void retest_in_large_groups(Round& round, Path path, const std::vector<const Case*>& suspects) {
  LargeRetest(round, path, suspects).add();
}

}  // namespace muster::diagnosis
