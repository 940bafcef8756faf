#include "run/plan/cables/own_evidence.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "diagnosis/cables/sample_odds.h"
#include "diagnosis/parameters.h"
#include "model/cluster/topology/checks.h"
#include "model/cluster/topology/infiniband.h"
#include "model/cluster/topology/port_counters.h"

namespace muster::cables {
namespace {

using diagnosis::CableGraph;
using diagnosis::kModel;

class OwnReader {
 public:
  OwnReader(const CableSite& site, const Evidence& evidence)
      : site_(site), graph_(site.graph), evidence_(evidence) {}

  OwnReadings read() && {
    read_saved_ports();
    read_live_ports();
    read_hosts();
    read_retransmits();
    read_speeds();
    for (const auto& [key, count] : counts_) add_count(key.first, key.second, count.first, count.second);
    return std::move(result_);
  }

 private:
  /// Whether the run's traffic may cross it.
  bool is_ours(size_t cable) const {
    const CableGraph::Cable& one = graph_.cables()[cable];
    if (one.lower >= 0) return !graph_.endpoints_below(one.lower).empty();
    // A host that has died takes its link down.
    return one.endpoint >= 0 && !evidence_.lost_nodes.contains(graph_.endpoints()[one.endpoint].node);
  }

  void count(diagnosis::PartId part, const std::string& counter, int64_t increase, const std::string& job) {
    if (!is_ours(part / 2)) return;
    auto& [total, latest] = counts_[{part, counter}];
    total += increase;
    latest = job;
  }

  void add_count(diagnosis::PartId part, const std::string& counter, int64_t increase,
                 const std::string& job) {
    // Each of these follows a whole burst of errors.
    constexpr double kErrorsInBurst = 10;
    std::string name = to_lower(counter);
    std::erase(name, '_');
    if (contains(name, "linkdowned")) {
      result_.evidence.push_back({part & ~1, false, kModel.certain, Reason::kLinkDown,
                                  "went down " + count_of(increase, "time"), job});
      return;
    }
    const bool bursts = contains(name, "recovery") || contains(name, "integrity");
    if (!bursts && !contains(name, "symbolerror") && !contains(name, "portrcverrors") &&
        !contains(name, "crcerrors"))
      return;
    result_.evidence.push_back(
        {part, true,
         diagnosis::error_count_ratio(static_cast<double>(increase) * (bursts ? kErrorsInBurst : 1)),
         Reason::kLinkErrors, fmt::format("made {} grow by {}", counter, increase), job});
  }

  void add_growth(const std::vector<topology::PortErrors>& before,
                  const std::vector<topology::PortErrors>& after, const std::string& job) {
    for (const topology::CounterGrowth& one : topology::growth_between(graph_.network(), before, after)) {
      const auto cable = static_cast<int>(one.end.link);
      const topology::Link& link = graph_.network().links[cable];
      if (!one.saturated) {
        count(one.end.upper ? CableGraph::upwards(cable) : CableGraph::downwards(cable), one.counter,
              one.increase, job);
      } else if (is_ours(cable)) {
        result_.warnings.push_back(
            fmt::format("{} of {} is at its greatest value, and can show no more errors until it is cleared",
                        one.counter, (one.end.upper ? link.upper : link.lower).label()));
      }
    }
  }

  void read_saved_ports() {
    const topology::Network& network = graph_.network();
    if (network.counter_readings < 2) return;
    std::array<std::vector<topology::PortErrors>, 2> readings;
    for (const topology::PortErrors& one : network.port_errors) {
      if (one.reading == 0 || one.reading == network.counter_readings - 1)
        readings[one.reading == 0 ? 0 : 1].push_back(one);
    }
    add_growth(readings[0], readings[1], "");
  }

  void read_live_ports() {
    std::optional<topology::Graph> before;
    for (const Job& job : evidence_.jobs) {
      if (job.trial.cohort != site_.cohort || job.trial.test != kPortsTest || !job.result) continue;
      std::optional<topology::Graph> now;
      std::string trouble = job.result->message;
      try {
        now = topology::read_ibqueryerrors(job.result->observation.records.value_or(""), "ibqueryerrors");
      } catch (const InvalidInput& error) {
        trouble = error.what();
      }
      if (!now)
        result_.warnings.push_back(
            fmt::format("the switches' port counters were not read on {}: {}", job.trial.nodes[0], trouble));
      if (before && now) add_growth(before->port_errors, now->port_errors, job.name);
      if (now) before = std::move(now);
    }
  }

  /// The endpoint that a node's NIC is, by any of its names; -1 for none.
  int endpoint_called(std::string_view node, std::string_view device) {
    const std::vector<diagnosis::Endpoint>& endpoints = graph_.endpoints();
    // Most runs have no change to look up.
    for (auto i = static_cast<int>(endpoints_.empty() ? endpoints.size() : 0); i-- > 0;) {
      endpoints_[{endpoints[i].node, endpoints[i].device}] = i;
      if (const Nic* nic = site_.survey.nics[i])
        endpoints_[{endpoints[i].node, nic->name}] = endpoints_[{endpoints[i].node, nic->rdma}] = i;
    }
    const auto found = endpoints_.find({node, device});
    return found == endpoints_.end() ? -1 : found->second;
  }

  void read_hosts() {
    for (const Job& job : evidence_.jobs) {
      if (!job.result || !job.result->counters) continue;
      for (const CounterChange& change : *job.result->counters) {
        if (const int endpoint = endpoint_called(change.node, change.device); endpoint >= 0)
          count(CableGraph::downwards(graph_.cable_of(endpoint)), change.counter, change.increase, job.name);
      }
    }
  }

  /// A NIC sends again whatever was lost on the way, also in a full queue or to a peer that died. Only
  /// between two nodes under one switch, in a run that worked, does that leave just their two cables.
  void read_retransmits() {
    struct Pair {
      const Job* job = nullptr;
      /// By the two NICs' endpoints.
      std::map<std::pair<int, int>, int64_t> resent;
    };
    std::vector<Pair> pairs;
    for (const Job& job : evidence_.jobs) {
      const Strings& nodes = job.trial.nodes;
      if (nodes.size() != 2 || !job.result || !job.result->workload_succeeded || !job.result->counters)
        continue;
      if (site_.cluster.find(nodes[0])->switches != site_.cluster.find(nodes[1])->switches) continue;
      Pair& pair = pairs.emplace_back(Pair{&job});
      for (const CounterChange& change : *job.result->counters) {
        if (change.counter != "packet_seq_err" && change.counter != "local_ack_timeout_err") continue;
        const int one = endpoint_called(nodes[0], change.device);
        const int other = endpoint_called(nodes[1], change.device);
        if (one >= 0 && other >= 0 && graph_.leaf_of(one) >= 0 &&
            graph_.leaf_of(one) == graph_.leaf_of(other))
          pair.resent[{one, other}] += change.increase;
      }
    }
    // By node, and under "" for all: the pairs that sent again.
    std::map<std::string, double> troubled;
    for (const Pair& pair : pairs) {
      for (const std::string& key :
           pair.resent.empty() ? Strings() : Strings{"", pair.job->trial.nodes[0], pair.job->trial.nodes[1]})
        ++troubled[key];
    }
    for (const auto& [job, resent] : pairs) {
      const double own = std::max(troubled[job->trial.nodes[0]], troubled[job->trial.nodes[1]]);
      const double ratio =
          diagnosis::retransmit_ratio(troubled[""] - own, static_cast<double>(pairs.size()) - own);
      for (const auto& [ends, increase] : resent) {
        result_.evidence.push_back(
            {CableGraph::upwards(graph_.cable_of(ends.first)), false,
             std::min(ratio, diagnosis::error_count_ratio(static_cast<double>(increase))),
             Reason::kLinkErrors,
             fmt::format("made RDMA send again {} between neighbours", count_of(increase, "time")), job->name,
             CableGraph::upwards(graph_.cable_of(ends.second))});
      }
    }
  }

  void read_speeds() {
    constexpr int kFewestPeers = 2;
    for (const topology::Flaw& flaw : topology::find_slow_links(graph_.network())) {
      if (is_ours(*flaw.link)) {
        result_.evidence.push_back({CableGraph::upwards(static_cast<int>(*flaw.link)), false, kModel.certain,
                                    Reason::kSlow, flaw.message.substr(flaw.message.rfind("runs at "))});
      }
    }
    const std::vector<diagnosis::Endpoint>& endpoints = graph_.endpoints();
    std::map<int, std::map<int, int>> by_rail;
    for (size_t i = 0; i < endpoints.size(); ++i) {
      if (endpoints[i].address != 0) ++by_rail[endpoints[i].rail][site_.survey.nics[i]->megabits];
    }
    for (int i = 0; i < std::ssize(endpoints); ++i) {
      if (endpoints[i].address == 0) continue;
      const int own = site_.survey.nics[i]->megabits;
      const auto [usual, peers] = *std::ranges::max_element(
          by_rail[endpoints[i].rail], {}, [](const auto& one) { return std::pair(one.second, one.first); });
      if (own > 0 && own < usual && peers >= kFewestPeers) {
        result_.evidence.push_back({CableGraph::upwards(graph_.cable_of(i)), false, kModel.certain,
                                    Reason::kSlow,
                                    fmt::format("runs at {} Mbit/s, and its peers at {}", own, usual)});
      }
    }
  }

  const CableSite& site_;
  const CableGraph& graph_;
  const Evidence& evidence_;
  /// The growth of each counter, and the latest job that saw it grow.
  std::map<std::pair<diagnosis::PartId, std::string>, std::pair<int64_t, std::string>> counts_;
  std::map<std::pair<std::string_view, std::string_view>, int> endpoints_;
  OwnReadings result_;
};

}  // namespace

OwnReadings read_own_evidence(const CableSite& site, const Evidence& evidence) {
  return OwnReader(site, evidence).read();
}

}  // namespace muster::cables
