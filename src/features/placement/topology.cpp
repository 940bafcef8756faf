#include "features/placement/topology.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "formats/doc/parse.h"
#include "model/cluster/labels.h"

namespace muster::placement {
namespace {

constexpr std::string_view kTierKeyPrefix = kTierLabelPrefix;
constexpr size_t kMostLevels = 16;

void check_domain_name(const Doc& value) {
  const std::string name = value.text();
  if (name.empty() || name.size() > 63 || name[0] < 'a' || name[0] > 'z' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    throw InvalidInput(
        "'{}' is no domain name: up to 63 lower-case letters, digits and hyphens, a letter first", name);
  }
}

void check_label_key(const Doc& value) {
  const std::string key = value.text();
  const auto is_word = [](std::string_view part) {
    const auto plain = [](unsigned char c) { return std::isalnum(c) != 0; };
    const auto allowed = [&](char c) { return plain(c) || c == '-' || c == '_' || c == '.'; };
    return !part.empty() && plain(part.front()) && plain(part.back()) && std::ranges::all_of(part, allowed);
  };
  const auto parts = split(key, '/');
  const bool odd_prefix = parts.size() == 2 && (contains(parts[0], "_") || parts[0] != to_lower(parts[0]));
  if (parts.empty() || parts.size() > 2 || odd_prefix || parts.back().size() > 63 ||
      !std::ranges::all_of(parts, is_word))
    throw InvalidInput("'{}' is no label key, such as topology.kubernetes.io/zone", key);
}

void check_levels(const Doc& spec) {
  Strings domains;
  Strings keys;
  for (const Doc& level : spec["levels"].items()) {
    for (const auto& [field, seen] : {std::pair("domain", &domains), std::pair("key", &keys)}) {
      const std::string value = level[field].text();
      if (contains(*seen, value)) throw InvalidInput("two levels have the {} '{}'", field, value);
      seen->push_back(value);
    }
  }
  const std::string preferred = spec["preferredPackDomain"].text();
  if (!preferred.empty() && !contains(domains, preferred))
    throw InvalidInput("preferredPackDomain '{}' is no level; {}", preferred, suggest(preferred, domains));
}

/// Whether no clique spans two of the switches at `tier`, or has only some of its nodes under one.
bool cliques_lie_within(const Cluster& cluster, size_t tier) {
  std::map<std::string_view, std::string_view> switch_of;
  return std::ranges::all_of(cluster.nodes(), [&](const Node& node) {
    const std::string_view own = tier < node.switches.size() ? std::string_view(node.switches[tier]) : "";
    return node.clique.empty() || switch_of.try_emplace(node.clique, own).first->second == own;
  });
}

}  // namespace

const TopologyLevel& Topology::level(std::string_view domain) const {
  const auto found = std::ranges::find(levels, domain, &TopologyLevel::domain);
  if (found != levels.end()) return *found;
  const Strings domains = each_of(levels, &TopologyLevel::domain);
  throw InvalidInput("the topology '{}' has no domain '{}'; {}", name, domain, suggest(domain, domains));
}

int Topology::depth_of(std::string_view key) const {
  const auto found = std::ranges::find(levels, key, &TopologyLevel::key);
  return found == levels.end() ? 0 : static_cast<int>(found - levels.begin()) + 1;
}

Schema topology_schema() {
  // The API server takes a rule only if it can bound its cost.
  const auto at_most = [](double length, Schema text) {
    text.maximum = length;
    return text;
  };
  const Schema level = Schema::record(
      {required_field("domain", at_most(63, Schema::string(check_domain_name).matching("^[a-z][a-z0-9-]*$")),
                      "What workloads call the level, such as rack."),
       required_field(
           "key",
           at_most(
               317,
               Schema::string(check_label_key)
                   .matching(
                       "^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")),
           "The node label that tells its domains apart.")});
  return Schema::record(
             {required_field("levels", Schema::list(level, 1, kMostLevels), "The broadest first."),
              {"preferredPackDomain", at_most(63, Schema::string()),
               "The level at which the groups of opted-in workloads are packed where they can be."},
              {"allowWorkloadPreference", Schema::boolean(),
               "If false, a workload's own pack.preferred is passed over for preferredPackDomain."},
              {"schedulerTopologyBindings", Schema::list(Schema::any()), "Grove's; passed over."},
              {"schedulerTopologyReferences", Schema::list(Schema::any()), "Grove's; passed over."}},
             check_levels)
      .on_server("self.levels.all(a, self.levels.exists_one(b, a.domain == b.domain || a.key == b.key))",
                 "two levels have the same domain or key")
      .on_server(
          "!has(self.preferredPackDomain) || self.levels.exists(level, level.domain == "
          "self.preferredPackDomain)",
          "preferredPackDomain is no level");
}

bool is_topology(const Doc& object) {
  const std::string kind = object["kind"].text();
  return kind == "ClusterTopology" || kind == "ClusterTopologyBinding";
}

Topology read_topology(const Doc& object, std::string_view source) {
  const Doc& spec = object["spec"];
  Topology topology{.name = object["metadata"]["name"].text()};
  if (topology.name.empty() || !spec.is_object())
    throw InvalidInput("{}: a topology needs metadata.name and spec.levels", place(source, object.line()));
  validate(spec, topology_schema(), source, "spec");
  for (const Doc& level : spec["levels"].items())
    topology.levels.push_back({level["domain"].text(), level["key"].text()});
  topology.preferred_domain = spec["preferredPackDomain"].text();
  topology.workloads_may_prefer = spec["allowWorkloadPreference"].boolean(true);
  return topology;
}

const Topology& find_topology(const std::vector<Topology>& topologies, std::string_view name) {
  Strings names;
  for (const Topology& topology : topologies) {
    if (topology.name == name) return topology;
    names.push_back(topology.name);
  }
  throw InvalidInput("there is no ClusterTopology '{}'{}", name,
                     names.empty() ? ", nor any other" : "; " + suggest(name, names));
}

Topology evident_topology(const Cluster& cluster, std::string_view asked) {
  size_t tiers = 0;
  bool clique_due = false;
  for (const Node& node : cluster.nodes()) {
    tiers = std::max(tiers, std::min(node.switches.size(), kMostLevels - 2));
    clique_due |= !node.clique.empty();
  }
  Topology topology{.name = "default"};
  const Strings names = {"leaf", "spine", "core"};
  for (size_t tier = tiers; tier-- > 0;) {
    if (clique_due && !cliques_lie_within(cluster, tier)) {
      topology.levels.push_back({"clique", kCliqueLabel});
      clique_due = false;
    }
    topology.levels.push_back({tier < names.size() ? names[tier] : fmt::format("tier-{}", tier),
                               fmt::format("{}{}", kTierKeyPrefix, tier)});
  }
  if (clique_due) topology.levels.push_back({"clique", kCliqueLabel});
  // A switch below the cliques may serve two of them, which would cut its domain in two.
  const auto clique = std::ranges::find(topology.levels, "clique", &TopologyLevel::domain);
  const auto is_asked = [&](const TopologyLevel& level) { return contains(asked, level.domain); };
  if (clique != topology.levels.end() && !is_asked(*clique) &&
      std::any_of(clique, topology.levels.end(), is_asked))
    topology.levels.erase(clique);
  topology.levels.push_back({"host", kHostnameLabel});
  return topology;
}

const std::string* level_value(const Node& node, const std::string& key) {
  const std::string* value = node.label(key);
  if (key == kCliqueLabel && (value == nullptr || !value->empty()))
    return node.clique.empty() ? nullptr : &node.clique;
  if (value != nullptr || !key.starts_with(kTierKeyPrefix)) return value;
  const auto tier = static_cast<size_t>(parse_int(key.substr(kTierKeyPrefix.size())).value_or(-1));
  return tier < node.switches.size() ? &node.switches[tier] : nullptr;
}

}  // namespace muster::placement
