#include "backends/common/agent_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "model/cluster/labels.h"
#include "model/cluster/topology/cliques.h"
#include "node/agent/rules.h"

namespace muster {
namespace {

/// `name` is a record's last key, and its value runs to the end of the line.
std::string_view record_value(std::string_view line, const std::string& key) {
  const size_t at = line.find(" " + key + "=");
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + key.size() + 2);
  return key == "name" ? trim(line) : line.substr(0, line.find(' '));
}

std::optional<double> known_rate(std::string_view line, const std::string& key) {
  const std::optional<double> rate = parse_double(record_value(line, key));
  return rate > 0 ? rate : std::nullopt;
}

/// Corrects `node` by what `muster-probe survey` printed on it, and labels it as GPU Feature Discovery would
/// where the inventory did not. False if the output is not a whole survey.
bool apply_survey(std::string_view output, Node& node) {
  std::optional<int64_t> count;
  std::string model;
  std::set<std::string> cliques;
  node.busy_gpus.clear();
  node.nics.emplace();
  node.gpu_tickets.emplace();
  for (const std::string_view line : split(output, '\n')) {
    if (line.starts_with("# muster survey ")) count = parse_int(record_value(line, "gpus"));
    if (line.starts_with("# muster links ")) {
      node.network_gbps = known_rate(line, "networkGBps");
      node.pcie_gbps = known_rate(line, "pcieGBps");
    }
    if (line.starts_with("# muster nic ")) {
      const auto text = [&](const char* key) { return std::string(record_value(line, key)); };
      node.nics->push_back({text("name"), text("address"),
                            static_cast<int>(parse_int(text("mbps")).value_or(0)), text("rdma"), text("pci"),
                            text("routed") == "1", text("gloo") == "1"});
    }
    if (!line.starts_with("# muster gpu ")) continue;
    if (model.empty()) model = gpu_product_label(record_value(line, "name"));
    const std::string gpu = "gpu" + std::string(record_value(line, "index"));
    if (record_value(line, "busy") == "1") node.busy_gpus.push_back(gpu);
    for (const auto& [key, field] :
         {std::pair("uuid", "uuid"), {"serial", "serial"}, {"pciAddress", "pci"}}) {
      if (const std::string_view value = record_value(line, field); !value.empty() && value != "unknown")
        (*node.gpu_tickets)[gpu][key] = value;
    }
    cliques.insert(topology::clique_name(record_value(line, "clique")));
  }
  if (!count) return false;
  node.gpus = static_cast<int>(*count);
  node.gpus_fitted = std::max(node.gpus_fitted.value_or(0), *node.gpus);
  if (*count == 0) return true;
  node.gpu_model = model;
  node.labels.try_emplace(kGpuPresentLabel, "true");
  node.labels.try_emplace(kGpuProductLabel, model);
  node.labels.try_emplace(kGpuCountLabel, std::to_string(*count));
  // GPUs that disagree put the node in no one domain.
  if (cliques.size() == 1 && !cliques.begin()->empty()) set_clique(node, *cliques.begin());
  return true;
}

}  // namespace

Strings AgentBackend::doubts_about(const Cohort& /*cohort*/, const Command& command) const {
  Strings doubts;
  for (const auto& [name, value] : command.env) {
    if (command.launch != LaunchKind::kProbe || agent_passes_on(name, value)) continue;
    doubts.push_back(
        fmt::format("{} is not set for the probe: agents pass on only the GPU and network libraries' "
                    "settings, and no paths",
                    name));
  }
  return doubts;
}

ProgramRequest AgentBackend::probe_request(const Command& command) const {
  Environment env = command.env;
  env.merge(default_variables());
  return {command.words, passable(std::move(env))};
}

Invocation AgentBackend::describe_probe(const Command& command) const {
  auto [words, env] = probe_request(command);
  words.insert(words.begin(), "muster-probe");
  return {"each node, through its agent", std::move(words), std::move(env)};
}

bool AgentBackend::start_through_agents(const Launch& launch) {
  if (session_.fail_unless_ready(launch.job, launch.nodes)) return true;
  if (launch.command->launch != LaunchKind::kProbe) return false;
  session_.start(launch.job, launch.nodes, probe_request(*launch.command), launch.command->orders);
  return true;
}

std::vector<Event> AgentBackend::wait_while_opening(Time until, Cluster& cluster) {
  if (interrupt_signal() != 0) throw CouldNotTest("interrupted before any job had started");
  std::vector<Event> events = wait(until);
  for (const Event& event : events) {
    if (const auto* halted = std::get_if<RunHalted>(&event)) throw CouldNotTest(halted->halt.message);
    if (const auto* lost = std::get_if<NodeLost>(&event)) cluster.find(lost->node)->not_ready = lost->message;
  }
  return events;
}

void AgentBackend::survey(const Strings& nodes, Cluster& cluster) {
  // Each node's survey is a job named after it.
  std::map<std::string, std::string> outputs;
  for (const std::string& node : nodes) {
    if (!session_.is_ready(node)) continue;
    session_.start(node, {node}, probe_request({.words = {"survey"}}));
    outputs[node];
  }
  const Time limit = current_time() + kOpeningPatience;
  while (!outputs.empty()) {
    for (const auto& [node, output] : outputs) {
      if (current_time() >= limit) session_.lose(node, "listing its GPUs hung; its driver may be stuck");
    }
    for (const Event& event : wait_while_opening(limit, cluster)) {
      // An earlier job that was given up may still be heard from.
      const auto* piece = std::get_if<JobOutput>(&event);
      if (piece != nullptr && outputs.contains(piece->job)) outputs[piece->job] += piece->text;
      const auto* ended = std::get_if<JobEnded>(&event);
      if (ended == nullptr || !outputs.contains(ended->job)) continue;
      Node& node = *cluster.find(ended->job);
      const std::string output = std::move(outputs.extract(node.name).mapped());
      if (node.not_ready.empty() && !apply_survey(output, node)) {
        node.not_ready = fmt::format(
            "listing its GPUs failed: {}",
            trim(output).empty() ? "the probe " + ended->end.status.describe() : output.substr(0, 300));
      }
    }
  }
}

}  // namespace muster
