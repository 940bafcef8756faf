#include "features/placement/solve/problem.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "formats/doc/fields.h"

namespace muster::placement {
namespace {

/// The nodes that have one value of one label.
using Zone = std::pair<std::string, std::string>;

/// All that decides which nodes a pod may use.
struct AdmissionKey {
  size_t needs = 0;
  /// The depths at which its node must be labelled.
  std::set<int> depths;
  /// Into ProblemBuilder::terms_.
  std::vector<int> affinity;
  std::vector<int> anti_affinity;
  /// Where running pods' anti-affinity is aimed at it.
  std::set<Zone> barred;

  auto operator<=>(const AdmissionKey&) const = default;
};

struct KnownTerm {
  PodTerm term;
  /// The values of its key at which a running pod matches it.
  std::set<std::string> occupied;
  /// Whether it matches a pod that is to be placed.
  bool within_gang = false;
  int repulsion = -1;
};

class ProblemBuilder {
 public:
  ProblemBuilder(const GangSpec& workload, const ClusterState& site, Problem& problem)
      : workload_(workload), site_(site), problem_(problem), keys_(workload.pods.size()) {}

  void build() {
    for (const Constraint& constraint : workload_.constraints) {
      const auto& pods = problem_.pods_of_constraint.emplace_back(workload_.pods_of(constraint.group));
      if (!constraint.required) continue;
      const int depth = problem_.domains.topology().depth_of(constraint.level.key);
      for (const int pod : pods) keys_[pod].depths.insert(depth);
    }
    for (size_t pod = 0; pod < keys_.size(); ++pod) {
      if (workload_.pods[pod].node.empty()) describe(workload_.pods[pod], keys_[pod]);
    }
    list_resources();
    for (size_t pod = 0; pod < keys_.size(); ++pod) {
      const std::string& node = workload_.pods[pod].node;
      problem_.pinned_node.push_back(node.empty() ? -1 : site_.index_of(node));
      problem_.class_of_pod.push_back(node.empty() ? class_of(pod) : -1);
    }
  }

 private:
  void describe(const WorkloadPod& pod, AdmissionKey& key) {
    key.needs = pod.needs;
    const PodNeeds& needs = workload_.needs[pod.needs];
    for (const PodTerm& term : needs.affinity) key.affinity.push_back(know(term, pod));
    for (const PodTerm& term : needs.anti_affinity) {
      KnownTerm& known = terms_[key.anti_affinity.emplace_back(know(term, pod))];
      if (known.within_gang && known.repulsion < 0) known.repulsion = add_repulsion(term.key);
    }
    for (const Resident* resident : repellent_residents()) {
      for (const PodTerm& term : resident->anti_affinity) {
        const std::string* value = site_.nodes()[resident->node].label(term.key);
        if (value != nullptr && term.matches(workload_.ns, pod.labels)) key.barred.emplace(term.key, *value);
      }
    }
  }

  const std::vector<const Resident*>& repellent_residents() {
    if (!repellent_) {
      repellent_.emplace();
      for (const Resident& resident : site_.residents()) {
        if (!resident.anti_affinity.empty()) repellent_->push_back(&resident);
      }
    }
    return *repellent_;
  }

  int know(const PodTerm& written, const WorkloadPod& owner) {
    KnownTerm known{written.of_pod(workload_.ns, owner.labels)};
    const PodTerm& term = known.term;
    const auto [entry, is_new] = term_ids_.try_emplace(term.identity(), terms_.size());
    if (!is_new) return entry->second;
    for (const Resident& resident : site_.residents()) {
      const std::string* value = site_.nodes()[resident.node].label(term.key);
      if (value != nullptr && term.matches(resident.ns, resident.labels)) known.occupied.insert(*value);
    }
    known.within_gang = std::ranges::any_of(workload_.pods, [&](const WorkloadPod& pod) {
      return pod.node.empty() && term.matches(workload_.ns, pod.labels);
    });
    terms_.push_back(std::move(known));
    return entry->second;
  }

  int add_repulsion(const std::string& key) {
    Repulsion& repulsion = problem_.repulsions.emplace_back();
    std::unordered_map<std::string_view, int> zones;
    for (const Node& node : site_.nodes()) {
      const std::string* value = node.label(key);
      repulsion.zone_of_node.push_back(
          value == nullptr ? -1 : zones.try_emplace(*value, zones.size()).first->second);
    }
    return static_cast<int>(problem_.repulsions.size()) - 1;
  }

  /// The last two are of our own making, and let the bounds see that a node holds only one of some pods.
  void list_resources() {
    std::set<std::string> names;
    for (const PodNeeds& needs : workload_.needs) {
      for (const auto& [name, amount] : needs.requests) names.insert(name);
    }
    problem_.resources.assign(names.begin(), names.end());
    const auto per_host = std::ranges::find_if(terms_, [](const KnownTerm& known) {
      return known.repulsion >= 0 && known.term.key == kHostnameLabel;
    });
    if (per_host != terms_.end()) host_repulsion_ = per_host->repulsion;
    problem_.free.reserve(problem_.nodes * (names.size() + 2));
    for (const Vacancy& vacancy : site_.vacancies()) {
      for (const std::string& name : problem_.resources) problem_.free.push_back(vacancy.spare(name));
      problem_.free.push_back(vacancy.gpus_unknown ? 1 : kLargestAmount);
      problem_.free.push_back(1);
    }
    problem_.resources.insert(problem_.resources.end(), {"GPUs", "room under anti-affinity"});
  }

  std::string objection(const AdmissionKey& key, int index) const {
    const Node& node = site_.nodes()[index];
    const PodNeeds& needs = workload_.needs[key.needs];
    const std::string& unusable = site_.vacancies()[index].unusable;
    // Testing a suspect node again takes a pod on it.
    if (!unusable.empty() && !(node.not_ready.empty() && needs.names_its_node())) return unusable;
    if (std::string own = needs.objection_to(node); !own.empty()) return own;
    const DomainTree& domains = problem_.domains;
    for (const int depth : key.depths) {
      if (domains[domains.at(index, depth)].value != nullptr) continue;
      const std::string& label = domains.topology().levels[depth - 1].key;
      return (level_value(node, label) == nullptr ? "missing the label " : "labelled with an empty ") + label;
    }
    const auto beside_match = [&](int term) {
      const std::string* value = node.label(terms_[term].term.key);
      return value != nullptr && terms_[term].occupied.contains(*value);
    };
    // An affinity to the workload's own pods is a constraint by now.
    const auto attracts = [&](int term) {
      return beside_match(term) || (terms_[term].within_gang && terms_[term].occupied.empty());
    };
    if (!std::ranges::all_of(key.affinity, attracts)) return "outside its pod affinity";
    bool barred = std::ranges::any_of(key.anti_affinity, beside_match);
    for (auto zone = key.barred.begin(); zone != key.barred.end() && !barred;) {
      const std::string* value = node.label(zone->first);
      barred = value != nullptr && key.barred.contains({zone->first, *value});
      zone = key.barred.lower_bound({zone->first + '\0', ""});
    }
    return barred ? "ruled out by pod anti-affinity" : "";
  }

  int admission_of(const AdmissionKey& key) {
    if (const auto known = admission_ids_.find(key); known != admission_ids_.end()) return known->second;
    NodeFilter admission{.allowed = std::vector<char>(problem_.nodes, 1)};
    for (size_t node = 0; node < problem_.nodes; ++node) {
      const std::string why = objection(key, static_cast<int>(node));
      if (why.empty()) continue;
      admission.allowed[node] = 0;
      ++admission.objections[why];
    }
    auto& admissions = problem_.admissions;
    const auto index =
        std::ranges::find(admissions, admission.allowed, &NodeFilter::allowed) - admissions.begin();
    if (index == std::ssize(admissions)) admissions.push_back(std::move(admission));
    return admission_ids_[key] = static_cast<int>(index);
  }

  int class_of(size_t pod) {
    const AdmissionKey& key = keys_[pod];
    PodClass made{.admission = admission_of(key)};
    for (size_t term = 0; term < terms_.size(); ++term) {
      const KnownTerm& known = terms_[term];
      if (known.repulsion < 0) continue;
      if (std::ranges::count(key.anti_affinity, term) > 0) made.repels.push_back(known.repulsion);
      if (known.term.matches(workload_.ns, workload_.pods[pod].labels))
        made.repelled.push_back(known.repulsion);
    }
    const Amounts& requests = workload_.needs[key.needs].requests;
    for (size_t resource = 0; resource + 2 < problem_.resources.size(); ++resource) {
      const auto found = requests.find(problem_.resources[resource]);
      made.request.push_back(found == requests.end() ? 0 : found->second);
    }
    made.request.push_back(requests.contains(kGpuResource) ? 1 : 0);
    made.request.push_back(std::ranges::count(made.repels, host_repulsion_) *
                           std::ranges::count(made.repelled, host_repulsion_));
    const auto [entry, is_new] = class_ids_.try_emplace(made, problem_.classes.size());
    if (is_new) problem_.classes.push_back(std::move(made));
    return entry->second;
  }

  const GangSpec& workload_;
  const ClusterState& site_;
  Problem& problem_;
  std::vector<AdmissionKey> keys_;
  std::vector<KnownTerm> terms_;
  std::optional<std::vector<const Resident*>> repellent_;
  int host_repulsion_ = -1;
  std::map<std::string, int> term_ids_;
  std::map<AdmissionKey, int> admission_ids_;
  std::map<PodClass, int> class_ids_;
};

}  // namespace

Problem::Problem(const GangSpec& workload, const ClusterState& site)
    : domains(workload, site), nodes(site.nodes().size()) {
  ProblemBuilder(workload, site, *this).build();
}

}  // namespace muster::placement
