#pragma once

#include <barrier>
#include <functional>
#include <string>
#include <vector>

#include "node/probe/message.h"
#include "node/probe/participant.h"

namespace muster::probe {

class Rank;

/// The ranks of a group: some threads on each of its nodes, numbered node by node.
class Team {
 public:
  /// Called once on every node, when its own set-up has succeeded. Throws Failure.
  Team(Participant& node, int local_ranks, RankGroups seating = {});

  /// Runs `work` on a thread for each local rank.
  void run(const std::function<void(Rank&)>& work);

 private:
  friend class Rank;
  struct Roster {
    /// New for each run, so that nothing left by an earlier one looks right.
    uint64_t seed;
    int first_rank;
    int ranks;
    int nodes_on_host;
  };

  Strings enrol(const Strings& entries);
  std::string exchange_nodes(const std::string& mine, const Decide& decide);
  std::string exchange_ranks(int local, std::string mine, const Decide& decide);

  Participant& node_;
  RankGroups seating_;
  Roster roster_{};
  /// On node 0: how many ranks each node has.
  std::vector<int> counts_;
  std::barrier<> barrier_;
  Strings slots_;
};

/// One thread's place in a team.
class Rank {
 public:
  Rank(Team& team, int local) : team_(team), local_(local) {}

  Participant& node() const { return team_.node_; }
  int local() const { return local_; }
  /// Its group, its place there and the group's size. A team that is not split is one group.
  int group() const { return team_.seating_.group_of(seat()); }
  int index() const { return team_.seating_.index_of(seat()); }
  int size() const { return team_.seating_.group_size(team_.roster_.ranks); }
  /// Whether it is the first of the whole team.
  bool leads() const { return seat() == 0; }
  int nodes_on_host() const { return team_.roster_.nodes_on_host; }
  /// The same sequence on every rank.
  uint64_t next_seed() { return team_.roster_.seed + ++seeds_drawn_; }

  /// Called by all ranks together; `decide` runs on the leader, once for each group. Throws Failure after the
  /// timeout.
  std::string exchange(std::string mine, const Decide& decide) {
    return team_.exchange_ranks(local_, std::move(mine),
                                [&](const Strings& all) { return team_.seating_.by_group(all, decide); });
  }

  /// Gives every rank what `merge` makes of the whole team's values, two at a time.
  template <class T, class Merge>
  T combine(const T& mine, Merge merge) {
    return unpack<T>(team_.exchange_ranks(local_, pack(mine), [&](const Strings& all) {
      T merged = unpack<T>(all[0]);
      for (size_t i = 1; i < all.size(); ++i) merged = merge(merged, unpack<T>(all[i]));
      return Strings{pack(merged)};
    }));
  }

  /// Waits for all ranks.
  void meet() {
    exchange({}, [](const Strings&) { return Strings(1); });
  }

 private:
  int seat() const { return team_.roster_.first_rank + local_; }

  Team& team_;
  int local_;
  uint64_t seeds_drawn_ = 0;
};

}  // namespace muster::probe
