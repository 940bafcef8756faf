#include "features/placement/solve/ledger.h"

#include <algorithm>

namespace muster::placement {
namespace {

// A node's room is cut off at more than all pods can weigh, so sums stay small and bounds stay true.
constexpr int64_t kHeaviestPod = 64;
constexpr int64_t kMostUnits = kHeaviestPod * kMaxWorldSize;

}  // namespace

Ledger::Ledger(const Problem& problem)
    : problem_(problem),
      free_(problem.free),
      tensions_(problem.repulsions.size(),
                {std::vector<int>(problem.nodes), std::vector<int>(problem.nodes)}),
      claimed_(problem.domains.size()),
      versions_(problem.domains.size(), 1),
      node_of_pod_(problem.pinned_node) {
  for (const PodClass& pod_class : problem.classes) {
    Measure& measure =
        measures_.emplace_back(Measure{.allowed = problem.admissions[pod_class.admission].allowed});
    for (size_t resource = 0; resource < pod_class.request.size(); ++resource) {
      if (pod_class.request[resource] > 0) measure.unit.emplace_back(resource, pod_class.request[resource]);
    }
  }
  add_resource_measures();
  const size_t width = measures_.size();
  room_.resize(problem.domains.size() * width);
  for (auto id = static_cast<int>(problem.domains.size()) - 1; id > 0; --id) {
    const Tree::Place& domain = problem.domains[id];
    for (size_t measure = 0; measure < width; ++measure) {
      int64_t& own = room_[id * width + measure];
      if (domain.depth == problem.domains.node_depth()) own = units_on(measures_[measure], domain.node);
      room_[domain.parent * width + measure] += own;
    }
  }
}

void Ledger::add_resource_measures() {
  for (size_t resource = 0; resource < problem_.resources.size(); ++resource) {
    std::vector<const PodClass*> users;
    for (const PodClass& pod_class : problem_.classes) {
      if (pod_class.request[resource] > 0) users.push_back(&pod_class);
    }
    if (users.size() < 2) continue;
    Measure measure{{{resource, kLargestAmount}}, std::vector<char>(problem_.nodes)};
    for (const PodClass* user : users) {
      measure.unit[0].second = std::min(measure.unit[0].second, user->request[resource]);
      for (size_t node = 0; node < problem_.nodes; ++node) {
        if (units_on(measures_[user - problem_.classes.data()], static_cast<int>(node)) > 0)
          measure.allowed[node] = 1;
      }
    }
    measures_.push_back(std::move(measure));
  }
}

std::vector<int64_t> Ledger::weight_of(int pod_class) const {
  const PodClass& own = problem_.classes[pod_class];
  std::vector<int64_t> weight;
  for (size_t measure = 0; measure < measures_.size(); ++measure) {
    // A pod uses up another class's room only if it cannot stand elsewhere.
    const bool within =
        measure >= problem_.classes.size() || problem_.classes[measure].admission == own.admission;
    int64_t units = !within ? 0 : measures_[measure].unit.empty() ? 1 : kHeaviestPod;
    for (const auto& [resource, amount] : measures_[measure].unit)
      units = std::min(units, own.request[resource] / amount);
    weight.push_back(units);
  }
  return weight;
}

int64_t Ledger::units_on(const Measure& measure, int node) const {
  int64_t units = measure.allowed[node] != 0 ? kMostUnits : 0;
  const int64_t* free = &free_[node * problem_.resources.size()];
  for (const auto& [resource, amount] : measure.unit) units = std::min(units, free[resource] / amount);
  return units;
}

bool Ledger::is_repelled(const PodClass& pod_class, int node) const {
  const auto any_in_zone = [&](const std::vector<int>& repulsions, std::vector<int> Tension::*side) {
    return std::ranges::any_of(repulsions, [&](int repulsion) {
      const int zone = problem_.repulsions[repulsion].zone_of_node[node];
      return zone >= 0 && (tensions_[repulsion].*side)[zone] > 0;
    });
  };
  return any_in_zone(pod_class.repels, &Tension::targets) ||
         any_in_zone(pod_class.repelled, &Tension::carriers);
}

bool Ledger::put(int pod, int node) {
  const int pod_class = problem_.class_of_pod[pod];
  if (units_on(measures_[pod_class], node) == 0 || is_repelled(problem_.classes[pod_class], node))
    return false;
  count(log_.emplace_back(Entry{pod, node}), 1);
  return true;
}

bool Ledger::claim(int domain) {
  if (is_claimed(domain)) return false;
  count(log_.emplace_back(Entry{-1, domain}), 1);
  return true;
}

void Ledger::undo_to(size_t mark) {
  for (; log_.size() > mark; log_.pop_back()) count(log_.back(), -1);
}

void Ledger::count(const Entry& entry, int sign) {
  const DomainTree& domains = problem_.domains;
  const int changed = entry.pod < 0 ? entry.where : domains.at(entry.where, domains.node_depth());
  for (int id = changed; id >= 0; id = domains[id].parent) ++versions_[id];
  if (entry.pod < 0) {
    claimed_[changed] = sign > 0 ? 1 : 0;
    return;
  }
  const int node = entry.where;
  const PodClass& pod_class = problem_.classes[problem_.class_of_pod[entry.pod]];
  node_of_pod_[entry.pod] = sign > 0 ? node : -1;
  for (size_t resource = 0; resource < pod_class.request.size(); ++resource)
    free_[node * pod_class.request.size() + resource] -= sign * pod_class.request[resource];
  const auto tense = [&](const std::vector<int>& repulsions, std::vector<int> Tension::*side) {
    for (const int repulsion : repulsions) {
      const int zone = problem_.repulsions[repulsion].zone_of_node[node];
      if (zone >= 0) (tensions_[repulsion].*side)[zone] += sign;
    }
  };
  tense(pod_class.repels, &Tension::carriers);
  tense(pod_class.repelled, &Tension::targets);
  for (size_t measure = 0; measure < measures_.size(); ++measure) {
    const int64_t change = units_on(measures_[measure], node) - room(measure, changed);
    if (change == 0) continue;
    for (int id = changed; id >= 0; id = domains[id].parent) room_[id * measures_.size() + measure] += change;
  }
}

}  // namespace muster::placement
