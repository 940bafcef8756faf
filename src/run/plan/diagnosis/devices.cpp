#include "run/plan/diagnosis/devices.h"

#include <fmt/core.h>

#include <cmath>

#include "run/plan/speed.h"

namespace muster::diagnosis {
namespace {

constexpr const char* kRails = "rails";
constexpr const char* kGemm = "gemm";

/// The node whose devices stand for the part, or -1.
int node_under_test(const Case& one, const Assessment& state) {
  if (one.part().kind == PartKind::kNode) return one.part().index;
  if (one.part().kind != PartKind::kLeaf) return -1;
  const Range below = state.layout.switches[one.part().index].nodes;
  for (int node = below.begin; node < below.end; ++node) {
    if (!state.nodes[node].out) return node;
  }
  return -1;
}

bool has_several_rails(const Workload& workload) {
  const auto interfaces = workload.env.find("GLOO_SOCKET_IFNAME");
  return workload.device != DeviceKind::kCpu ||
         (interfaces != workload.env.end() && contains(interfaces->second, ","));
}

/// The devices that are far slower than the job's better ones, with the share that each loses.
std::vector<std::pair<std::string, double>> slow_devices(const Job& job, double least_loss) {
  std::vector<const Figure*> timed;
  std::vector<double> values;
  for (const Figure& figure : job.result->observation.figures) {
    if (figure.site.device.empty()) continue;
    timed.push_back(&figure);
    values.push_back(figure.value);
  }
  if (timed.empty()) return {};
  const Standard standard = standard_among(timed[0]->metric, values, 1 - std::exp(-least_loss));
  std::vector<std::pair<std::string, double>> slow;
  for (const Figure* figure : timed) {
    if (!standard.is_met_by(figure->value))
      slow.emplace_back(figure->site.device, 1 - figure->value / standard.healthy);
  }
  return slow;
}

}  // namespace

void add_device_tests(Round& round, const Workload& workload) {
  const Assessment& state = round.state();
  if (workload.launch != LaunchKind::kProbe) return;
  std::set<std::pair<std::string, std::string>> done;
  for (const Job& job : state.evidence.jobs) {
    if (!job.trial.test.empty()) done.emplace(job.trial.nodes[0], job.trial.test);
  }
  for (const Case& one : state.cases) {
    const int node = one.convicted ? node_under_test(one, state) : -1;
    if (node < 0 || round.is_busy(node) || one.best->family.ending == Ending::kStopped) continue;
    const auto wanted = [&](const char* test) { return !done.contains({state.layout.names[node], test}); };
    const bool is_node = one.part().kind == PartKind::kNode;
    if (is_node && state.settings.on_gpus && state.settings.singles && wanted(kGemm)) {
      round.add_test({node}, kGemm);
    } else if (one.best->family.ending == Ending::kRan && has_several_rails(workload) && wanted(kRails)) {
      round.reserve(node);
      const Nodes group = round.fill({node}, Path::kNetwork, state.settings.small);
      if (std::ssize(group) == state.settings.small) round.add_test(group, kRails);
    }
  }
}

DeviceEvidence::DeviceEvidence(const Assessment& state) : state_(state) {
  for (const Job& job : state.evidence.jobs) {
    if (!job.trial.test.empty() && job.passed()) jobs_.emplace(job.trial.nodes[0], &job);
  }
}

void DeviceEvidence::refine(const Case& one, Finding& finding) const {
  const int node = node_under_test(one, state_);
  if (node < 0 || !finding.slowdown) return;
  // A device that explains the finding has lost a good part of what the group did.
  const double least_loss = std::max({2 * state_.settings.least_loss, 5 * state_.posterior.levels.noise,
                                      -std::log(1 - *finding.slowdown) / 3});
  const auto [first, last] = jobs_.equal_range(state_.layout.names[node]);
  for (auto entry = first; entry != last; ++entry) {
    const Job& job = *entry->second;
    const auto slow = slow_devices(job, least_loss);
    if (slow.empty()) continue;
    const bool rails = job.trial.test == kRails;
    Strings names;
    Strings losses;
    for (const auto& [device, share] : slow) {
      names.push_back(device);
      losses.push_back(fmt::format("{} is {:.0f}%", device, 100 * share));
    }
    finding.device = join(names, ",");
    if (one.part().kind == PartKind::kNode) finding.kind = rails ? FindingKind::kNic : FindingKind::kGpu;
    finding.message += fmt::format("; timed one by one, {} slower than the best {}", join(losses, " and "),
                                   rails ? "rail" : "GPU");
    if (rails && slow.size() == 2 && finding.kind == FindingKind::kNic &&
        std::abs(slow[0].second - slow[1].second) < kPolicy.like_rails)
      finding.message += ", as if their cables were swapped";
    finding.jobs.push_back(job.name);
    return;
  }
}

}  // namespace muster::diagnosis
