#include "features/placement/solve/board.h"

#include <algorithm>
#include <limits>

namespace muster::placement {

Board::Board(const Problem& of_problem) : problem(of_problem), domains(problem.domains), ledger(problem) {
  for (int id = 0; id < std::ssize(problem.classes); ++id) {
    forms_.push_back({.depth = domains.node_depth(), .pod_class = id, .weight = ledger.weight_of(id)});
    cluster_room_.push_back(ledger.room(id, 0));
  }
  remembered_.resize(forms_.size());
}

int Board::form_of(const std::vector<Piece>& parts, int depth, bool exclusive) {
  std::map<int, int> counts;
  for (const Piece& part : parts) ++counts[part.form];
  const auto [entry, is_new] = form_ids_.try_emplace({depth, exclusive, counts}, forms_.size());
  if (!is_new) return entry->second;
  Form made{.depth = depth, .exclusive = exclusive, .parts = counts, .pods = 0};
  made.weight.resize(ledger.measures());
  int most = 0;
  for (const auto& [id, count] : counts) {
    const Form& part = forms_[id];
    made.pods += count * part.pods;
    if (count * part.pods > most) {
      most = count * part.pods;
      made.pod_class = part.pod_class;
    }
    for (size_t measure = 0; measure < made.weight.size(); ++measure)
      made.weight[measure] += count * part.weight[measure];
  }
  forms_.push_back(std::move(made));
  remembered_.emplace_back(domains.below(0, depth).second);
  return entry->second;
}

int64_t Board::copies(int form, int domain) {
  const Form& of = forms_[form];
  if (of.is_pod()) return ledger.room(form, domain);
  ++work;
  Remembered& known = remembered_[form][domain];
  if (known.version == ledger.version(domain)) return known.copies;

  int64_t most = std::numeric_limits<int64_t>::max();
  for (size_t measure = 0; measure < of.weight.size(); ++measure) {
    if (of.weight[measure] > 0) most = std::min(most, ledger.room(measure, domain) / of.weight[measure]);
  }
  if (most > 0 && domains[domain].depth < of.depth) {
    most = 0;
    for (int child = domains[domain].first; child < domains[domain].last; ++child)
      most += copies(form, child);
  } else if (most > 0) {
    for (const auto& [part, count] : of.parts) most = std::min(most, copies(part, domain) / count);
    if (of.exclusive) most = std::min<int64_t>(most, ledger.is_claimed(domain) ? 0 : 1);
  }
  known = {ledger.version(domain), most};
  return most;
}

bool Board::is_harder(int a, int b) const {
  const auto ease = [&](int id) {
    return std::tuple(cluster_room_[forms_[id].pod_class] / forms_[id].pods, -forms_[id].pods, id);
  };
  return ease(a) < ease(b);
}

}  // namespace muster::placement
