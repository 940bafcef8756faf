#include "features/placement/solve/packer.h"

#include <algorithm>
#include <span>

namespace muster::placement {
namespace {

/// A piece in a row of them.
struct Queued {
  const Piece* piece;
  /// How many from here on have its form, in the longest row that it stands in.
  size_t run = 1;
};
using Row = std::span<const Queued>;

void count_runs(std::vector<Queued>& row) {
  for (size_t i = row.size(); i-- > 1;) {
    if (row[i - 1].piece->form == row[i].piece->form) row[i - 1].run = row[i].run + 1;
  }
}

std::vector<Queued> row_of(const std::vector<Piece>& pieces) {
  std::vector<Queued> row;
  row.reserve(pieces.size());
  for (const Piece& piece : pieces) row.push_back({&piece});
  count_runs(row);
  return row;
}

class Packer {
 public:
  Packer(Board& board, PackingOrder order) : board_(board), domains_(board.domains), order_(order) {
    const size_t pods = board.problem.class_of_pod.size();
    last_work_ =
        board.work + static_cast<int64_t>(2'000 + 16 * (domains_.size() + pods * domains_.node_depth()));
  }

  /// No more of the row's first pieces fit within the domain.
  size_t reach(Row row, int domain) {
    weight_.assign(board_.ledger.measures(), 0);
    taken_.clear();
    size_t reached = 0;
    while (reached < row.size()) {
      ++board_.work;
      const int id = row[reached].piece->form;
      const Form& form = board_.form(id);
      const auto wanted = static_cast<int64_t>(std::min(row[reached].run, row.size() - reached));
      auto taken = std::ranges::find(taken_, id, &std::pair<int, int64_t>::first);
      if (taken == taken_.end()) taken = taken_.insert(taken, {id, 0});
      int64_t count = std::min(wanted, board_.copies(id, domain) - taken->second);
      for (size_t measure = 0; measure < weight_.size() && count > 0; ++measure) {
        if (form.weight[measure] > 0)
          count = std::min(count,
                           (board_.ledger.room(measure, domain) - weight_[measure]) / form.weight[measure]);
      }
      reached += count;
      if (count < wanted) break;
      taken->second += count;
      for (size_t measure = 0; measure < weight_.size(); ++measure)
        weight_[measure] += count * form.weight[measure];
    }
    return reached;
  }

  /// All of the row, or none.
  bool pack(Row row, int domain) {
    board_.work += std::ssize(row);
    if (board_.work > last_work_) return false;
    const size_t mark = board_.ledger.mark();
    std::vector<Queued> opened;
    const auto opens = [&](const Queued& queued) { return open(*queued.piece, domain, opened); };
    if (std::ranges::all_of(row, opens) && pack_opened(opened, domain)) return true;
    board_.ledger.undo_to(mark);
    return false;
  }

 private:
  struct Choice {
    /// The least is tried first.
    std::array<int64_t, 3> rank;
    int domain;
    size_t reach = 0;

    bool operator<(const Choice& other) const {
      return std::tie(rank, domain) < std::tie(other.rank, other.domain);
    }
  };

  /// A piece that has reached its own depth gives way to its parts.
  bool open(const Piece& piece, int domain, std::vector<Queued>& opened) {
    const Form& form = board_.form(piece.form);
    if (form.depth > domains_[domain].depth) {
      opened.push_back({&piece});
      return true;
    }
    if (form.is_pod()) return board_.ledger.put(piece.pod, domains_[domain].node);
    return (!form.exclusive || board_.ledger.claim(domain)) &&
           std::ranges::all_of(piece.parts, [&](const Piece& part) { return open(part, domain, opened); });
  }

  bool pack_opened(std::vector<Queued>& opened, int domain) {
    const bool by_rank = order_ == PackingOrder::kByRank;
    if (!by_rank) {
      std::stable_sort(opened.begin(), opened.end(), [&](const Queued& a, const Queued& b) {
        return board_.is_harder(a.piece->form, b.piece->form);
      });
    }
    count_runs(opened);
    for (Row rest = opened; !rest.empty();) {
      const Row row = by_rank ? rest : rest.first(rest[0].run);
      const size_t packed = pack_in_one(row, domain) ? row.size() : pack_across(row, domain);
      if (packed == 0) return false;
      rest = rest.subspan(packed);
    }
    return true;
  }

  const Form& form_of(const Queued& queued) const { return board_.form(queued.piece->form); }
  int64_t room_for(Row row, int domain) const {
    return board_.ledger.room(form_of(row.back()).pod_class, domain);
  }

  /// Returns whether any domain below `domain` may hold the whole row.
  bool find_narrowest(Row row, int domain, int deepest, std::vector<Choice>& choices) {
    if (domains_[domain].depth >= deepest) return false;
    const size_t before = choices.size();
    for (int child = domains_[domain].first; child < domains_[domain].last; ++child) {
      if (reach(row, child) < row.size() || find_narrowest(row, child, deepest, choices)) continue;
      const int parent = branching_above(domain);
      choices.push_back({{-domains_[child].depth, room_for(row, child), room_for(row, parent)}, child});
    }
    return choices.size() > before;
  }

  int branching_above(int domain) const {
    while (domain > 0 && domains_[domain].last - domains_[domain].first == 1)
      domain = domains_[domain].parent;
    return domain;
  }

  bool pack_in_one(Row row, int domain) {
    constexpr ptrdiff_t kMostTries = 4;
    int deepest = domains_.node_depth();
    // Groups need not share the kind of domain that each has asked for, and fill its gaps better apart.
    for (size_t i = 0; i < row.size(); i += row[i].run) {
      const Form& form = form_of(row[i]);
      deepest = std::min(deepest, form.depth - (form.is_pod() || row.size() == 1 ? 0 : 1));
    }
    std::vector<Choice> choices;
    find_narrowest(row, domain, deepest, choices);
    const auto last = choices.begin() + std::min(kMostTries, std::ssize(choices));
    std::partial_sort(choices.begin(), last, choices.end());
    return std::any_of(choices.begin(), last, [&](const Choice& choice) { return pack(row, choice.domain); });
  }

  /// Returns how many of the row's first pieces it has packed into the domain's children.
  size_t pack_across(Row row, int domain) {
    const auto fills_gaps = [&](const Queued& queued) {
      return !form_of(queued).is_pod() && form_of(queued).depth == domains_[domain].depth + 1;
    };
    const bool fullest_first = fills_gaps(row.front()) && fills_gaps(row.back());
    std::vector<Choice> choices;
    for (int child = domains_[domain].first; child < domains_[domain].last; ++child) {
      const size_t reached = reach(row, child);
      if (reached > 0)
        choices.push_back(
            {{fullest_first ? 0 : -static_cast<int64_t>(reached), room_for(row, child)}, child, reached});
    }
    std::sort(choices.begin(), choices.end());
    size_t packed = 0;
    for (const Choice& choice : choices) {
      const Row rest = row.subspan(packed);
      // What is left gets a choice of its own.
      if (rest.empty() || (packed > 0 && !fullest_first && rest.size() <= choice.reach)) break;
      const size_t filled = fill(rest, choice.domain);
      if (filled == 0 && rest[0].piece->form != row[0].piece->form) break;
      packed += filled;
    }
    return packed;
  }

  size_t fill(Row row, int domain) {
    size_t count = reach(row, domain);
    while (count > 0 && !pack(row.first(count), domain)) count -= std::max<size_t>(1, count / 4);
    return count;
  }

  Board& board_;
  const DomainTree& domains_;
  PackingOrder order_;
  int64_t last_work_ = 0;
  // Only for `reach`, which is called too often to allocate.
  std::vector<int64_t> weight_;
  std::vector<std::pair<int, int64_t>> taken_;
};

}  // namespace

bool may_fit(Board& board, const Task& task) {
  return Packer(board, PackingOrder::kByRank).reach(row_of(task.pieces), task.domain) == task.pieces.size();
}

bool pack_greedily(Board& board, const std::vector<Task>& tasks, PackingOrder order) {
  Packer packer(board, order);
  return std::ranges::all_of(tasks,
                             [&](const Task& task) { return packer.pack(row_of(task.pieces), task.domain); });
}

}  // namespace muster::placement
