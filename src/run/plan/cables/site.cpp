#include "run/plan/cables/site.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "model/cluster/topology/lldp.h"

namespace muster::cables {
namespace {

using Nics = std::vector<const Nic*>;
using topology::Link;

bool is_port_of(const Nic& nic, const topology::Port& port) {
  return port.device == nic.name || port.device == nic.rdma || port.address == nic.address;
}

class Surveyor {
 public:
  explicit Surveyor(const Cluster& cluster) : cluster_(cluster) {
    for (const Link& link : cluster.network.links) {
      // A tree that Slurm or labels describe has links, but no ports.
      if (link.lower.kind == topology::Port::Kind::kNode && link.upper.on_switch() &&
          (link.upper.number > 0 || !link.upper.device.empty()))
        links_[link.lower.owner].push_back(&link);
    }
    for (const topology::Miscabling& wrong : topology::find_miscabled(cluster.network))
      miscabled_.emplace(wrong.planned, wrong);
  }

  /// With no workload, no NIC carries flows.
  CableSite::Survey survey(const Strings& nodes, const Workload* workload) {
    std::vector<Nics> used(nodes.size());
    std::map<Strings, int> layouts;
    const Environment env = workload != nullptr ? make_command(*workload, {}).env : Environment();
    for (size_t i = 0; i < nodes.size() && workload != nullptr; ++i) {
      used[i] = nics_in_use(*cluster_.find(nodes[i]), *workload, env);
      if (!used[i].empty()) ++layouts[each_of(used[i], &Nic::name)];
    }
    const auto weight = [](const auto& layout) { return std::pair(layout.second, layout.first.size()); };
    const Strings rails = layouts.empty() ? Strings() : std::ranges::max_element(layouts, {}, weight)->first;
    for (size_t i = 0; i < nodes.size(); ++i) add_node(*cluster_.find(nodes[i]), used[i], rails);
    drop_shared_addresses();
    return std::move(survey_);
  }

 private:
  /// Gloo's interfaces, or RoCE's; if there are none, those of the plan.
  Nics nics_in_use(const Node& node, const Workload& workload, const Environment& env) {
    const auto given = env.find("GLOO_SOCKET_IFNAME");
    Nics used;
    Nics planned;
    for (size_t i = 0; node.nics && i < node.nics->size(); ++i) {
      const Nic& nic = (*node.nics)[i];
      const bool for_gloo =
          given == env.end() ? nic.gloo : std::ranges::count(split(given->second, ','), nic.name) > 0;
      if (workload.device == DeviceKind::kCpu ? for_gloo : !nic.rdma.empty()) used.push_back(&nic);
      if (std::ranges::any_of(links_[node.name],
                              [&](const Link* link) { return is_port_of(nic, link->lower); }))
        planned.push_back(&nic);
    }
    if (used.empty()) used = planned;
    std::ranges::sort(used, natural_less, &Nic::name);
    return used;
  }

  void add_node(const Node& node, const Nics& used, const Strings& rails) {
    std::vector<const Link*> links = links_[node.name];
    const auto add = [&](const Nic* nic, const Link* link, int rail) {
      const auto wrong = miscabled_.find(link);
      if (wrong != miscabled_.end()) {
        survey_.notes.findings.push_back({.kind = FindingKind::kNic,
                                          .name = node.name,
                                          .reason = Reason::kMiscabled,
                                          .device = link->lower.device,
                                          .message = wrong->second.text(),
                                          .peer = wrong->second.found->label()});
      }
      const bool sends = nic != nullptr && rail >= 0 && wrong == miscabled_.end();
      survey_.nics.push_back(nic);
      survey_.endpoints.push_back(
          {node.name, link != nullptr ? link->lower.device : nic->name,
           sends ? parse_ipv4(nic->address).value_or(0) : 0, rail,
           link != nullptr ? static_cast<int>(link - cluster_.network.links.data()) : -1,
           node.switches.empty() ? "" : node.switches[0]});
    };
    for (size_t i = 0; i < used.size(); ++i) {
      const auto link =
          std::ranges::find_if(links, [&](const Link* one) { return is_port_of(*used[i], one->lower); });
      // Hosts of another make have other names for the same rails.
      const size_t rail =
          used.size() == rails.size() ? i : std::ranges::find(rails, used[i]->name) - rails.begin();
      add(used[i], link == links.end() ? nullptr : *link, rail < rails.size() ? static_cast<int>(rail) : -1);
      if (link != links.end()) links.erase(link);
    }
    for (const Link* link : links) add(nullptr, link, -1);
    if (node.nics && used.size() < rails.size()) {
      survey_.notes.untested.push_back(
          {node.name, Reason::kMisconfigured,
           fmt::format(
               "{} of its interfaces {} are up with an IPv4 address, so not all of its cables were probed",
               used.size(), join(rails, ", "))});
    }
  }

  /// Nodes that are containers on one host have that host's addresses.
  void drop_shared_addresses() {
    std::unordered_map<Ipv4, int> bearers;
    for (const diagnosis::Endpoint& one : survey_.endpoints) ++bearers[one.address];
    for (diagnosis::Endpoint& one : survey_.endpoints)
      one.address = bearers[one.address] > 1 ? 0 : one.address;
  }

  const Cluster& cluster_;
  std::unordered_map<std::string_view, std::vector<const Link*>> links_;
  std::map<const Link*, topology::Miscabling> miscabled_;
  CableSite::Survey survey_;
};

}  // namespace

CableSite::CableSite(const Cluster& whole)
    : cluster(whole),
      nodes(each_of(whole.nodes(), &Node::name)),
      survey(Surveyor(whole).survey(nodes, nullptr)),
      graph(whole.network, std::move(survey.endpoints)) {}

CableSite::CableSite(const WorkflowSpec& workflow, size_t cohort_index, const Cluster& whole)
    : cluster(whole),
      cohort(cohort_index),
      nodes(nodes_of(workflow.cohorts[cohort])),
      survey(Surveyor(whole).survey(nodes, workflow.played ? nullptr : &workflow.cohorts[cohort].workload)),
      graph(whole.network, std::move(survey.endpoints)),
      options(workflow.cohorts[cohort].settings.diagnosis),
      on_gpus(workflow.cohorts[cohort].workload.device != DeviceKind::kCpu) {
  options.saturate_uplinks = options.saturate_uplinks && workflow.max_concurrent == 0;
  bool has_lids = false;
  for (size_t i = 0; i < graph.endpoints().size(); ++i) {
    const diagnosis::Endpoint& one = graph.endpoints()[i];
    sends_flows = sends_flows || (nodes.size() > 1 && one.address != 0 &&
                                  (one.link >= 0 || one.rail > 0 || survey.nics[i]->routed));
    has_lids = has_lids || (one.link >= 0 && whole.network.links[one.link].lower.lid);
    // Only backends with agents survey their nodes.
    reads_ports = reads_ports || (one.link >= 0 && whole.network.links[one.link].upper.number > 0 &&
                                  (workflow.played || whole.find(one.node)->nics));
  }
  if (!sends_flows) survey.notes.untested.clear();
  has_nvlink = workflow.cohorts[cohort].settings.mnnvl;
  // A CPU's collective may take any other network.
  runs_pairs = has_lids && on_gpus && options.saturate_uplinks && nodes.size() > 2;
  if (const auto& retest = workflow.cohorts[cohort].retest) {
    runs_pairs = retest->conviction.test && retest->conviction.test->probe_test == kRoutesTest;
    sends_flows = sends_flows && !runs_pairs;
    const Conviction& part = retest->conviction;
    focus = part.is_of_node() ? part.name + ":" + part.device : part.name;
  }
}

}  // namespace muster::cables
