#include "run/faults/scenario.h"

#include <fmt/core.h>

#include "backends/sim/sim_backend.h"
#include "base/random.h"
#include "formats/doc/fields.h"
#include "model/manifest/manifest.h"
#include "run/plan/resolve.h"

namespace muster::test {
namespace {

template <class Record>
Record as_restored(const Record& record) {
  return from_doc<Record>(to_doc(record));
}

std::string draw_category(Random& random) {
  const auto one_of = [&](const Strings& choices) { return choices[random.below(choices.size())]; };
  if (random.below(4) == 0) return "{domain: compute, variant: gemm}";
  return fmt::format("{{domain: communication, variant: {}, options: {{minBytes: 1G, maxBytes: 1G, {}{}}}}}",
                     one_of({"nccl-all-reduce", "gpu-all-reduce"}),
                     one_of({"testScale: intra-node", "testScale: intra-rack, topologyKey: rack",
                             "testScale: full-scale", "nodesPerJob: 2, repeatCount: 2",
                             "nodesPerJob: 2, maxConcurrent: 1", "testScale: diagnose, maxRounds: 6"}),
                     one_of({"", ", thresholds: {busBandwidthGBps: 'value >= 0.7 * best'}"}));
}

}  // namespace

Scenario::Scenario(uint64_t own_seed) : seed(own_seed) {
  Random random(seed, "scenario");
  const size_t racks = 1 + random.below(3);
  const size_t per_rack = 2 + random.below(3);
  const auto draw_node = [&] { return fmt::format("node-{:03}", 1 + random.below(racks * per_rack)); };
  Strings faults;
  for (size_t count = random.below(3); count > 0; --count) {
    const Strings kinds = {"crash",    "hang",     "wrong-data", "slow-gpu",       "no-launch",
                           "busy-gpu", "slow-nic", "dead-nic",   "slow-rail-leaf", "lossy-uplink"};
    const std::string& kind = kinds[random.below(kinds.size())];
    const bool on_switch = kind == "slow-rail-leaf" || kind == "lossy-uplink";
    const std::string part = on_switch ? fmt::format("leaf-{:02}", 1 + random.below(racks)) : draw_node();
    faults.push_back(
        fmt::format("{{kind: {}, {}: {}, factor: 0.3}}", kind, on_switch ? "switch" : "node", part));
    if (kind != "no-launch" && kind != "busy-gpu") faulty.insert(part);
    if (kind == "slow-gpu") only_slow.insert(part);
    if (on_switch) {
      // With a topology key, a leaf goes by the name of its rack.
      faulty.insert("rack" + part.substr(4));
      (kind == "lossy-uplink" ? lossy_uplinks : slow_leaves).insert(part);
    } else {
      (kind.ends_with("-nic") ? bad_nics : spoilers).insert(part);
    }
  }
  cluster = fmt::format("{{kind: SimulatedCluster, seed: {}, racks: {}, nodesPerRack: {}, faults: [{}]}}",
                        seed + 1, racks, per_rack, join(faults, ", "));
  Strings categories(1 + random.below(2));
  for (std::string& category : categories) category = draw_category(random);
  manifest = fmt::format("{{kind: Certification, spec: {{categories: [{}]}}}}", join(categories, ", "));
  if (random.below(3) == 0) launch_failures = random.below(4) == 0 ? 1 : 0.2;
  if (random.below(4) == 0) {
    doomed = draw_node();
    doomed_round = 1 + static_cast<int>(random.below(2));
    faulty.insert(doomed);
  }
}

Run Scenario::plan() const {
  static const Catalog catalog = Catalog::load();
  Run run{.cluster = make_sim_backend(cluster, "cluster")->inventory()};
  for (WorkflowSpec& spec :
       resolve_workflows(read_manifest(manifest, "manifest"), catalog, run.cluster, false))
    run.workflows.push_back({.spec = std::move(spec)});
  return run;
}

TroubledBackend::TroubledBackend(const Scenario& scenario)
    : ForwardingBackend(make_sim_backend(scenario.cluster, "cluster")), scenario_(scenario) {}

void TroubledBackend::start(const Launch& launch) {
  on_start(launch);
  running.insert(launch.job);
  if (launch.round >= scenario_.doomed_round && contains(launch.nodes, scenario_.doomed)) {
    injected_.emplace_back(NodeLost{scenario_.doomed, "it fell silent"});
    injected_.emplace_back(JobEnded{
        launch.job,
        {.kind = JobEnd::Kind::kAgentLost, .nodes = {scenario_.doomed}, .message = "it fell silent"}});
  } else if (Random(scenario_.seed, launch.job).uniform() < scenario_.launch_failures) {
    injected_.emplace_back(
        JobEnded{launch.job, {.kind = JobEnd::Kind::kNotLaunched, .message = "no such image"}});
  } else {
    inner_->start(launch);
  }
}

std::vector<Event> TroubledBackend::wait(Time until) {
  std::vector<Event> events = injected_.empty() ? inner_->wait(until) : std::exchange(injected_, {});
  for (const Event& event : events) {
    if (const auto* ended = std::get_if<JobEnded>(&event)) running.erase(ended->job);
  }
  return events;
}

void MemoryJournal::record(const Run& run, const Changes& changes) {
  if (writes++ == crash_at) throw Crash();
  for (const auto& [workflow, position] : changes.jobs) {
    std::vector<Job>& jobs = stored.workflows[workflow].jobs;
    jobs.resize(std::max(jobs.size(), position + 1));
    jobs[position] = as_restored(run.workflows[workflow].jobs[position]);
  }
  for (const size_t workflow : changes.concluded_workflows)
    stored.workflows[workflow].conclusion = as_restored(run.workflows[workflow].conclusion);
  if (changes.status) stored.status = as_restored(run.status);
}

}  // namespace muster::test
