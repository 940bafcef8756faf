#include "model/cluster/topology/port_counters.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

namespace muster::topology {
namespace {

/// With the greatest value that PortCounters holds, from the InfiniBand specification, volume 1, 16.1.3.5.
const std::map<std::string_view, int64_t> kErrorCounters = {{"SymbolErrorCounter", 0xffff},
                                                            {"PortRcvErrors", 0xffff},
                                                            {"LinkErrorRecoveryCounter", 0xff},
                                                            {"LinkDownedCounter", 0xff},
                                                            {"LocalLinkIntegrityErrors", 0xf}};

using Counts = std::map<std::pair<PortIndex::End, std::string>, int64_t>;

Counts counts_of(const PortIndex& index, const std::vector<PortErrors>& reading) {
  static const RE2 counter(R"(\[(\w+) == (\d{1,18})\b)");
  Counts counts;
  for (const PortErrors& errors : reading) {
    const std::optional<PortIndex::End> end = index.find(errors);
    std::string name;
    int64_t value = 0;
    for (re2::StringPiece rest = errors.counters;
         end && RE2::FindAndConsume(&rest, counter, &name, &value);) {
      if (is_error_counter(name)) counts[{*end, name}] = value;
    }
  }
  return counts;
}

}  // namespace

bool is_error_counter(std::string_view name) { return kErrorCounters.contains(name); }

std::string error_counters_in(std::string_view counters) {
  Strings kept;
  for (const std::string_view one : split(counters, '[')) {
    if (is_error_counter(one.substr(0, one.find(' ')))) kept.push_back(fmt::format("[{}", trim(one)));
  }
  return join(kept, " ");
}

PortIndex::PortIndex(const Network& network) {
  for (size_t i = 0; i < network.links.size(); ++i) {
    for (const bool upper : {false, true}) {
      const Port& port = upper ? network.links[i].upper : network.links[i].lower;
      // An adapter's counters come under its port's GUID, and a scan gives its own, so its name must do.
      const std::string name = port.kind == Port::Kind::kNode ? port.owner + " " + port.device : port.owner;
      for (const std::string& key :
           {name, port.address.value_or(name), port.lid ? fmt::format("lid{}", *port.lid) : name})
        ends_[{key, port.number}] = {i, upper};
    }
  }
}

std::optional<PortIndex::End> PortIndex::find(const PortErrors& errors) const {
  for (const std::string& key : {errors.description, errors.id}) {
    if (const auto found = ends_.find({key, errors.port}); found != ends_.end()) return found->second;
  }
  return std::nullopt;
}

std::vector<CounterGrowth> growth_between(const Network& network, const std::vector<PortErrors>& before,
                                          const std::vector<PortErrors>& after) {
  const PortIndex index(network);
  Counts earlier = counts_of(index, before);
  // perfquery lists the ports that it was asked for, so a port that it left out has no known count.
  std::set<std::optional<PortIndex::End>> asked;
  for (const PortErrors& errors : before) {
    if (errors.id.starts_with("lid")) asked.insert(index.find(errors));
  }
  std::vector<CounterGrowth> growth;
  for (const auto& [key, value] : counts_of(index, after)) {
    const int64_t was = earlier[key];
    const bool saturated = value == was && value == kErrorCounters.at(key.second);
    if ((value != was || saturated) && (asked.empty() || asked.contains(key.first)))
      growth.push_back({key.first, key.second, value >= was ? value - was : value, saturated});
  }
  return growth;
}

}  // namespace muster::topology
