#include "run/plan/resource_requests.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"

namespace muster {
namespace {

int64_t advertised_by(const Node& node, const std::string& resource) {
  const auto found = node.resources.find(resource);
  return found == node.resources.end() ? 0 : found->second;
}

/// Gathers the extended resources to ask for, each cut down to what the nodes have.
class ExtendedResources {
 public:
  ExtendedResources(const std::vector<const Node*>& nodes, Strings& warnings)
      : nodes_(nodes), warnings_(warnings) {}

  /// What at least half of the nodes advertise.
  int64_t usual(const std::string& resource) const {
    std::vector<int64_t> counts;
    counts.reserve(nodes_.size());
    for (const Node* node : nodes_) counts.push_back(advertised_by(*node, resource));
    std::ranges::sort(counts);
    return counts[counts.size() / 2];
  }

  void ask(const std::string& resource, int64_t count) {
    counts_[resource] = std::min(count, usual(resource));
  }

  /// For what the user asked for by `option`, who is told if it cannot be had.
  void ask_for_user(const std::string& resource, int64_t count, std::string_view option) {
    ask(resource, count);
    if (counts_[resource] == count) return;
    warnings_.push_back(fmt::format(
        "{} asks for {} of {}, but the nodes advertise {}; {}", option, count, resource, counts_[resource],
        counts_[resource] == 0 ? "it is not requested" : "that many are requested"));
  }

  const std::map<std::string, int64_t>& counts() const { return counts_; }

 private:
  const std::vector<const Node*>& nodes_;
  Strings& warnings_;
  std::map<std::string, int64_t> counts_;
};

void ask_for_attachments(const Doc& options, ExtendedResources& wanted) {
  if (options.has("nicResourceName") || options["rdmaDeviceAccess"].text() == "hostPath")
    throw InvalidInput(
        "networkAttachments cannot go with nicResourceName, or with rdmaDeviceAccess: hostPath");
  std::map<std::string, int64_t> counts;
  for (const Doc& attachment : options["networkAttachments"].items()) {
    if (attachment.has("resourceName")) ++counts[attachment["resourceName"].text()];
  }
  for (const auto& [resource, count] : counts) wanted.ask_for_user(resource, count, "networkAttachments");
}

void ask_for_nics(const Doc& options, const Fabric& fabric, int64_t usual_nics, ExtendedResources& wanted,
                  Strings& warnings) {
  const Doc& count = options["mlnxPerNode"];
  if (count.integer(1) == 0) return;
  if (options.has("nicResourceName")) {
    const std::string resource = options["nicResourceName"].text();
    const int64_t by_default = std::clamp<int64_t>(wanted.usual(resource), 1, usual_nics);
    wanted.ask_for_user(resource, count.integer(by_default), "nicResourceName");
  } else if (fabric.request_all) {
    for (const std::string& resource : fabric.resources) wanted.ask(resource, wanted.usual(resource));
  } else if (fabric.resources.size() > 1) {
    warnings.push_back(
        fmt::format("no NIC is requested, since the nodes advertise {}; choose with nicResourceName",
                    join(fabric.resources, " and ")));
  } else if (fabric.resources.empty()) {
    if (!count.is_null())
      warnings.emplace_back("mlnxPerNode is set, but the nodes advertise no NIC; none is requested");
  } else if (count.is_null()) {
    wanted.ask(fabric.resources[0], usual_nics);
  } else {
    wanted.ask_for_user(fabric.resources[0], count.integer(), "mlnxPerNode");
  }
}

/// CPU and memory pass as they are, since the inventory does not keep them.
void take_users_resources(const Doc& given, ExtendedResources& wanted, ResourceRequests& resources) {
  std::map<std::string, int64_t> extended;
  for (const auto& [key, kept] :
       {std::pair("requests", &resources.requests), {"limits", &resources.limits}}) {
    for (const auto& [name, quantity] : given[key].members()) {
      const auto count = parse_int(quantity.text());
      if (!contains(name, "/")) {
        if (count != 0) (*kept)[name] = quantity.text();
      } else if (count >= 0) {
        extended[name] = *count;
      } else {
        throw InvalidInput("resources.{}: {} must be a whole number, not '{}'", key, name, quantity.text());
      }
    }
  }
  for (const auto& [name, count] : extended) wanted.ask_for_user(name, count, "resources");
}

void exclude_short_nodes(const std::vector<const Node*>& nodes, const ExtendedResources& wanted,
                         Cohort& cohort, Conclusion& excluded) {
  std::map<std::string, std::string> shortfalls;
  for (const Node* node : nodes) {
    for (const auto& [resource, count] : wanted.counts()) {
      if (const int64_t has = advertised_by(*node, resource); has < count)
        shortfalls[node->name] =
            fmt::format("it advertises {} of {}, and a job requests {}", has, resource, count);
    }
  }
  for (Domain& domain : cohort.domains) {
    std::erase_if(domain.nodes, [&](const std::string& node) {
      const auto found = shortfalls.find(node);
      if (found != shortfalls.end())
        excluded.untested.push_back({node, Reason::kMisconfigured, found->second});
      return found != shortfalls.end();
    });
  }
  std::erase_if(cohort.domains, [](const Domain& domain) { return domain.nodes.empty(); });
}

}  // namespace

bool uses_network_devices(const Cohort& cohort) {
  const OutputFormat output = cohort.workload.output;
  return cohort.workload.device != DeviceKind::kCpu && output != OutputFormat::kDcgm &&
         output != OutputFormat::kHost;
}

void request_resources(const std::vector<const Node*>& nodes, const Fabric& fabric, int usual_nics,
                       Cohort& cohort, Conclusion& excluded) {
  const Doc& options = cohort.options;
  const bool uses_gpus = cohort.workload.device != DeviceKind::kCpu;
  const bool uses_nics = uses_network_devices(cohort);
  ExtendedResources wanted(nodes, excluded.warnings);
  if (uses_gpus) wanted.ask(kGpuResource, cohort.gpus_per_node);
  if (uses_nics && options.has("networkAttachments")) {
    ask_for_attachments(options, wanted);
  } else if (uses_nics && options["rdmaDeviceAccess"].text() == "hostPath") {
    cohort.resources.host_paths = {"/dev/infiniband"};
  } else if (uses_nics) {
    ask_for_nics(options, fabric, usual_nics > 0 ? usual_nics : std::max(cohort.gpus_per_node, 1), wanted,
                 excluded.warnings);
  }
  take_users_resources(options["resources"], wanted, cohort.resources);
  for (const auto& [resource, count] : wanted.counts()) {
    // Kubernetes wants an extended resource's request and limit to be equal.
    if (count > 0)
      cohort.resources.requests[resource] = cohort.resources.limits[resource] = std::to_string(count);
  }
  exclude_short_nodes(nodes, wanted, cohort, excluded);
}

}  // namespace muster
