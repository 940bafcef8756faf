#include "features/placement/solve/search.h"

#include <algorithm>

namespace muster::placement {
namespace {

/// The choice of one piece's domain.
struct Step {
  const Piece* piece = nullptr;
  /// The step whose domain holds it; or -1, and `task_domain` does.
  int outer = -1;
  int task_domain = 0;
  /// The step of the piece before it, if they are interchangeable: it need not try the domains before that
  /// one's.
  int twin = -1;
  /// Of it and the pieces beside it that come later: how many have its form, and what all weigh.
  int64_t alike = 1;
  std::vector<int64_t> weight;

  int domain = -1;
  int last_domain = 0;
  size_t mark = 0;
};

class Search {
 public:
  Search(Board& board, const std::vector<Task>& tasks) : board_(board) {
    for (const Task& task : tasks) add_steps(task.pieces, -1, task.domain);
  }

  Searched run(int64_t work) {
    const int64_t last_work = board_.work + work;
    bool fresh = true;
    for (size_t next = 0; next < steps_.size();) {
      if (board_.work > last_work) return Searched::kGaveUp;
      if (fresh) begin(steps_[next]);
      fresh = advance(steps_[next]);
      if (!fresh && next == 0) return Searched::kImpossible;
      next = fresh ? next + 1 : next - 1;
    }
    return Searched::kFound;
  }

 private:
  void add_steps(const std::vector<Piece>& pieces, int outer, int task_domain) {
    std::vector<const Piece*> ordered;
    ordered.reserve(pieces.size());
    for (const Piece& piece : pieces) ordered.push_back(&piece);
    std::stable_sort(ordered.begin(), ordered.end(),
                     [&](const Piece* a, const Piece* b) { return board_.is_harder(a->form, b->form); });
    std::vector<int> own;
    for (const Piece* piece : ordered) {
      const bool has_twin = !own.empty() && steps_[own.back()].piece->form == piece->form;
      steps_.push_back({.piece = piece,
                        .outer = outer,
                        .task_domain = task_domain,
                        .twin = has_twin ? own.back() : -1,
                        .weight = board_.form(piece->form).weight});
      own.push_back(static_cast<int>(steps_.size()) - 1);
      add_steps(piece->parts, own.back(), task_domain);
    }
    for (size_t i = own.size(); i-- > 1;) {
      const Step& later = steps_[own[i]];
      Step& earlier = steps_[own[i - 1]];
      if (later.twin >= 0) earlier.alike += later.alike;
      for (size_t measure = 0; measure < later.weight.size(); ++measure)
        earlier.weight[measure] += later.weight[measure];
    }
  }

  void begin(Step& step) {
    const int within = step.outer < 0 ? step.task_domain : steps_[step.outer].domain;
    const auto [first, last] = board_.domains.below(within, board_.form(step.piece->form).depth);
    bool hopeful = board_.copies(step.piece->form, within) >= step.alike;
    for (size_t measure = 0; measure < step.weight.size() && hopeful; ++measure)
      hopeful = board_.ledger.room(measure, within) >= step.weight[measure];
    step.domain = (step.twin < 0 ? first : steps_[step.twin].domain) - 1;
    step.last_domain = hopeful ? last : first;
    step.mark = board_.ledger.mark();
  }

  /// Moves the piece on to the next domain that takes it.
  bool advance(Step& step) {
    // A move updates the ledger, which costs about as much as this many looks at it.
    constexpr int64_t kWorkOfMove = 4;
    const Form& form = board_.form(step.piece->form);
    Ledger& ledger = board_.ledger;
    ledger.undo_to(step.mark);
    board_.work += kWorkOfMove;
    while (++step.domain < step.last_domain) {
      ++board_.work;
      if (board_.copies(step.piece->form, step.domain) == 0) continue;
      if (form.is_pod() ? ledger.put(step.piece->pod, board_.domains[step.domain].node)
                        : !form.exclusive || ledger.claim(step.domain))
        return true;
    }
    return false;
  }

  Board& board_;
  std::vector<Step> steps_;
};

}  // namespace

Searched search_exhaustively(Board& board, const std::vector<Task>& tasks, int64_t work) {
  return Search(board, tasks).run(work);
}

}  // namespace muster::placement
