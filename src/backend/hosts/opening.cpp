// HostBackend::open: starting the agents, and asking each what its node has.

#include <fmt/core.h>

#include <algorithm>

#include "backend/common/survey.h"
#include "backend/hosts/host_backend.h"
#include "base/error.h"

namespace muster {
namespace {

/// Enough to keep an uplink busy with copies of the probe, and few enough for a jump host.
constexpr size_t kMostConnecting = 32;
constexpr Duration kOpeningPatience = std::chrono::seconds(60);

void throw_if_interrupted() {
  if (interrupt_signal() != 0) throw CouldNotTest("interrupted before any job had started");
}

void note_loss(const Event& event, Cluster& cluster) {
  if (const auto* lost = std::get_if<NodeLost>(&event)) cluster.find(lost->node)->not_ready = lost->message;
}

}  // namespace

void HostBackend::open(const Strings& nodes, Cluster& cluster) {
  start_agents(nodes, cluster);
  if (surveys_nodes()) survey(nodes, cluster);
}

void HostBackend::start_agents(const Strings& nodes, Cluster& cluster) {
  Strings connecting;
  for (auto next = nodes.begin(); next != nodes.end() || !connecting.empty();) {
    throw_if_interrupted();
    for (; next != nodes.end() && connecting.size() < kMostConnecting; ++next) {
      carriers_.try_emplace(*next, *next, carrier_for(*next), session_);
      connecting.push_back(*next);
    }
    for (const std::string& node : connecting) {
      if (current_time() - carriers_.at(node).last_progress() < kOpeningPatience) continue;
      session_.lose(node, "its agent did not start within " + format_duration(kOpeningPatience));
    }
    for (const Event& event : wait(current_time() + std::chrono::seconds(1))) note_loss(event, cluster);
    std::erase_if(connecting, [&](const std::string& node) {
      return session_.is_ready(node) || !cluster.find(node)->not_ready.empty();
    });
  }
}

void HostBackend::survey(const Strings& nodes, Cluster& cluster) {
  // Each node's survey is a job named after it.
  std::map<std::string, std::string> outputs;
  for (const std::string& node : nodes) {
    if (!session_.is_ready(node)) continue;
    session_.start(node, {node}, {.words = {"survey"}});
    outputs[node];
  }
  const Time limit = current_time() + kOpeningPatience;
  while (!outputs.empty()) {
    throw_if_interrupted();
    for (const auto& [node, output] : outputs) {
      if (current_time() >= limit) session_.lose(node, "listing its GPUs hung; its driver may be stuck");
    }
    for (const Event& event : wait(limit)) {
      note_loss(event, cluster);
      if (const auto* output = std::get_if<JobOutput>(&event)) outputs[output->job] += output->text;
      const auto* ended = std::get_if<JobEnded>(&event);
      if (ended == nullptr) continue;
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
