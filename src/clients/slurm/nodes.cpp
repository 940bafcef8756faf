#include "clients/slurm/nodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/poller.h"
#include "clients/slurm/client.h"
#include "model/cluster/slurm_fields.h"

namespace muster::slurm {

std::string NodeInfo::obstacle() const {
  if (!is_down(state) && !is_drained(state)) return "";
  const std::string word = state.substr(0, state.find_first_of("*~#!%$@^-+"));
  return fmt::format("Slurm has it {}{}{}", word, responds() ? "" : " and not responding",
                     reason.empty() ? "" : ": " + reason);
}

Strings NodeTable::partitions() const {
  std::set<std::string> names;
  for (const auto& [name, node] : nodes) names.insert(node.partitions.begin(), node.partitions.end());
  return {names.begin(), names.end()};
}

NodeTable list_nodes(const Client& client) {
  const Time give_up = current_time() + client.patience();
  while (true) {
    // Format letters have kept their meaning through every release, which the JSON output has not. The reason
    // comes last, since it may hold anything.
    NodeTable table = parse_nodes(
        client.run({"sinfo", "--noheader", "--all", "--Node", "--format=%N|%o|%P|%T|%c|%G|%f|%E"}));
    // A slurmctld that has just come back knows its nodes only once they have registered again.
    const bool settled =
        std::ranges::none_of(table.nodes, [](const auto& node) { return node.second.state == "unknown"; });
    if (settled || current_time() >= give_up || interrupt_signal() != 0) return table;
    pause_before_retry();
  }
}

NodeTable parse_nodes(std::string_view output) {
  constexpr size_t kFields = 8;
  NodeTable table;
  for (const std::string_view line : split(output, '\n')) {
    const auto fields = split(line, '|');
    // A reason can run over several lines.
    if (fields.size() < kFields || !parse_int(trim(fields[4]))) continue;
    NodeInfo& node = table.nodes[std::string(trim(fields[0]))];
    std::string_view partition = trim(fields[2]);
    if (partition.ends_with('*')) {
      partition.remove_suffix(1);
      table.default_partition = partition;
    }
    node.partitions.emplace_back(partition);
    if (node.partitions.size() > 1) continue;
    node.address = trim(fields[1]);
    node.state = to_lower(trim(fields[3]));
    node.cpus = static_cast<int>(*parse_int(trim(fields[4])));
    node.gpus = count_gpus(trim(fields[5]));
    for (const std::string_view feature : split(trim(fields[6]), ',')) {
      if (!feature.empty() && feature != "(null)") node.features.emplace_back(feature);
    }
    const std::string_view reason = trim(line.substr(fields[7].data() - line.data()));
    node.reason = reason == "none" ? "" : reason;
  }
  if (table.nodes.empty())
    throw CouldNotTest("sinfo lists no node{}", trim(output).empty() ? "" : ": " + complaint_in(output));
  return table;
}

std::vector<Reservation> list_reservations(const Client& client) {
  const std::string text = client.run({"scontrol", "--oneliner", "show", "reservation"});
  std::vector<Reservation> all;
  for (const std::string_view word : split_words(text)) {
    const std::string_view value = word.substr(word.find('=') + 1);
    if (word.starts_with("ReservationName=")) all.push_back({.name = std::string(value)});
    if (all.empty() || value == "(null)" || value.empty()) continue;
    if (word.starts_with("Nodes=")) all.back().nodes = printed_hosts(value);
    if (word == "State=ACTIVE") all.back().active = true;
  }
  return all;
}

Node to_node(const std::string& name, const NodeInfo& info) {
  Node node{.name = name, .not_ready = info.obstacle()};
  node.labels[kHostnameLabel] = name;
  for (const std::string& partition : info.partitions)
    node.labels["partition.slurm.muster.dev/" + partition] = "true";
  for (const std::string& feature : info.features)
    node.labels["feature.slurm.muster.dev/" + feature] = "true";
  if (info.gpus == 0) return node;
  node.gpus = node.gpus_fitted = info.gpus;
  node.labels[kGpuPresentLabel] = "true";
  node.labels[kGpuCountLabel] = std::to_string(info.gpus);
  // A GRES type is whatever the site chose to call it, so the model is left to the survey.
  node.gpu_labels_unknown = true;
  return node;
}

}  // namespace muster::slurm
