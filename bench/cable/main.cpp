// usage: cable_bench accuracy [TRIALS [FIRST_SEED]] | speed
// Plants one to ten bad cables in simulated fabrics of eight rails, and runs the diagnosis's flows on them.

#include <fmt/format.h>
#include <sys/resource.h>

#include <cmath>
#include <ctime>

#include "backends/sim/sim_backend.h"
#include "base/random.h"
#include "diagnose/baselines.h"
#include "figure.h"
#include "logs/output_reader.h"
#include "model/manifest/manifest.h"
#include "run/plan/cables/cable_stage.h"
#include "run/plan/cables/part_names.h"
#include "run/plan/resolve.h"

namespace muster::bench {
namespace {

constexpr int kRails = 8;

struct Size {
  int racks = 0;
  int nodes_per_rack = 0;
  int spines = 0;
  int parallel = 1;
  int racks_per_pod = 0;

  int nodes() const { return racks * nodes_per_rack; }
};

/// Each cable is called by its lower end.
using Cables = std::set<std::string>;

/// On odd seeds the links are far faster than a CPU, and a slow cable is one that has fallen below the
/// probe's rate.
std::string describe_cluster(const Size& size, uint64_t seed, Cables& planted) {
  Random dice(seed, "faults");
  const bool fast = seed % 2 == 1;
  Strings faults;
  for (const size_t wanted = 1 + dice.below(10); planted.size() < wanted;) {
    const size_t place = dice.below(size.racks_per_pod < size.racks ? 3 : 2);
    const std::string cable =
        place == 0 ? fmt::format("node-{:03}:rail{}", 1 + dice.below(size.nodes()), dice.below(kRails))
        : place == 1
            ? fmt::format(
                  "leaf-{:02}-r{}:swp{}", 1 + dice.below(size.racks), dice.below(kRails),
                  size.nodes_per_rack + 1 + dice.below(static_cast<size_t>(size.spines) * size.parallel))
            : fmt::format("spine-{:02}:swp{}", 1 + dice.below(static_cast<size_t>(size.spines) * kRails),
                          size.racks_per_pod * size.parallel + 1 + dice.below(size.racks_per_pod));
    const std::array kinds = {
        fmt::format("slow-cable, factor: {:.3f}", (0.25 + 0.5 * dice.uniform()) / (fast ? 20 : 1)),
        fmt::format("lossy-cable, loss: {:.4f}", 0.01 * std::pow(20, dice.uniform())),
        fmt::format("lossy-cable, underLoad: true, loss: {:.4f}", 0.01 * std::pow(10, dice.uniform())),
        std::string("lossy-cable, loss: 1")};
    if (planted.insert(cable).second)
      faults.push_back(fmt::format("{{kind: {}, cable: '{}'}}", kinds.at(dice.below(kinds.size())), cable));
  }
  return fmt::format(
      "{{kind: SimulatedCluster, seed: {}, racks: {}, nodesPerRack: {}, nicGBps: {}, noise: 0.015, hiccups: "
      "0.005, cabling: {{spines: {}, cablesPerSpine: {}, racksPerPod: {}, probeGBps: 5}}, faults: [{}]}}",
      seed, size.racks, size.nodes_per_rack, fast ? 50 : 3, size.spines, size.parallel, size.racks_per_pod,
      join(faults, ", "));
}

/// 007's voting: each flow that lost packets gives each of its links an equal share of one vote. The link
/// with most is blamed and its flows are taken out, for as long as one has three flows and 1% of all votes.
/// It gets muster's first two rounds of flows.
Cables vote(const cables::CableReview& review) {
  std::vector<std::vector<int>> bad;
  for (const cables::Flow& flow : review.log.flows) {
    if (flow.lost == 0 || flow.round > 1) continue;
    bad.emplace_back();
    review.log.routes.pool().for_each(flow.route, [&](const diagnosis::Passage& at) {
      if (review.site.graph.is_cable(at.part) && at.chance == 1) bad.back().push_back(at.part);
    });
  }
  Cables blamed;
  for (const double least = static_cast<double>(bad.size()) / 100; !bad.empty();) {
    std::map<int, std::pair<double, int>> votes;
    for (const std::vector<int>& links : bad) {
      for (const int link : links)
        votes[link] = {votes[link].first + 1.0 / static_cast<double>(links.size()), votes[link].second + 1};
    }
    const auto top = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
    if (top->second.first < least || top->second.second < 3) break;
    blamed.insert(cables::port_name(cables::identify_part(review, top->first)));
    std::erase_if(bad,
                  [&](const std::vector<int>& links) { return std::ranges::count(links, top->first) > 0; });
  }
  return blamed;
}

struct Score {
  int trials = 0;
  int exact = 0;
  int accused = 0;

  void add(const Cables& named, const Cables& planted) {
    ++trials;
    exact += named == planted ? 1 : 0;
    for (const std::string& cable : named) accused += planted.contains(cable) ? 0 : 1;
  }
  double percent() const { return 100.0 * exact / trials; }
};

struct Tally {
  Score own;
  Score voting;
  /// These name only nodes, so a host's cable counts as named with its node.
  Score two_passes;
  Score bisection;
  int most_rounds = 0;
  double slowest_round = 0;
  /// By the least probability of a bin: its cables, their probabilities and those that were at fault.
  std::map<double, std::array<double, 3>> bins = {{0.001, {}}, {0.01, {}}, {0.1, {}},
                                                  {0.5, {}},   {0.9, {}},  {0.99, {}}};

  void calibrate(const cables::CableReview& review, const Cables& planted) {
    std::map<std::string, double> stated;
    for (const cables::CableCase& one : review.cases) {
      double& probability = stated[cables::port_name(cables::identify_part(review, one.belief.part))];
      probability = std::max(probability, one.belief.probability);
    }
    for (const auto& [cable, probability] : stated) {
      if (probability < bins.begin()->first) continue;
      auto& [count, sum, faulty] = std::prev(bins.upper_bound(probability))->second;
      count += 1;
      sum += probability;
      faulty += planted.contains(cable) ? 1 : 0;
    }
  }
};

Job run_job(Backend& backend, const WorkflowSpec& spec, Job job) {
  backend.start({job.name,
                 job.round,
                 {},
                 std::make_shared<Command>(Command{.orders = *std::exchange(job.trial.orders, {})})});
  std::vector<Event> events = backend.wait(Time::max());
  const auto reader = make_output_reader(spec.cohorts[0].workload.output);
  reader->feed(std::exchange(std::get<JobOutput>(events[0]).text, {}));
  job.result = {.observation = reader->finish(), .counters = std::get<JobEnded>(events[1]).end.counters};
  return job;
}

void run_baselines(const Size& size, uint64_t seed, Tally& tally) {
  Cables planted;
  const std::string description = describe_cluster(size, seed, planted);
  Cables nodes;
  for (const std::string& cable : planted)
    nodes.insert(cable.starts_with("node") ? cable.substr(0, cable.find(':')) : cable);
  tally.two_passes.add(two_passes(description, Random(seed, "pairs")).accused, nodes);
  tally.bisection.add(bisection(description).accused, nodes);
}

void run_trial(const Size& size, uint64_t seed, Tally& tally) {
  static const Catalog catalog = Catalog::load();
  static const Certification certification = read_manifest(
      "spec: {categories: [{domain: communication, variant: gpu-all-reduce, options: {testScale: diagnose, "
      "saturateUplinks: true}}]}",
      "bench");
  Cables planted;
  const auto backend = make_sim_backend(describe_cluster(size, seed, planted), "bench");
  const Cluster cluster = backend->inventory();
  const WorkflowSpec spec = resolve_workflows(certification, catalog, cluster, false)[0];
  const cables::CableStage stage(spec, 0, cluster);
  std::vector<Job> jobs;
  const std::set<std::string> lost;
  while (true) {
    const std::clock_t start = std::clock();
    std::vector<Trial> trials = stage.before_collectives({jobs, lost});
    tally.slowest_round =
        std::max(tally.slowest_round, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    tally.calibrate(stage.review({jobs, lost}), planted);
    if (trials.empty()) break;
    jobs.push_back(run_job(
        *backend, spec,
        {fmt::format("round-{}", jobs.size() + 1), static_cast<int>(jobs.size()) + 1, std::move(trials[0])}));
  }
  Cables named;
  for (const Finding& finding : stage.verdict({jobs, lost}).conclusion.findings)
    named.insert(cables::port_name(finding));
  if (named != planted)
    fmt::print("  {} nodes, seed {}: planted {}; named {}\n", size.nodes(), seed, fmt::join(planted, " "),
               fmt::join(named, " "));
  tally.own.add(named, planted);
  tally.voting.add(vote(stage.review({jobs, lost})), planted);
  tally.most_rounds = std::max(tally.most_rounds, static_cast<int>(jobs.size()));
}

bool measure_accuracy(int trials, int first_seed) {
  const std::vector<std::pair<Size, int>> sizes = {{{4, 8, 4, 2, 4}, 1},
                                                   {{8, 16, 8, 2, 8}, 1},
                                                   {{16, 8, 8, 1, 4}, 1},
                                                   {{32, 32, 32, 1, 32}, 5},
                                                   {{128, 32, 32, 1, 32}, 50}};
  Tally tally;
  for (const auto& [size, cost] : sizes) {
    const Tally before = tally;
    for (int seed = first_seed; seed < first_seed + std::max(1, trials / cost); ++seed) {
      run_trial(size, seed, tally);
      run_baselines(size, seed, tally);
    }
    fmt::print("{} nodes, {} tiers: {} of {} exact; voting {}, two passes {}, bisection {}\n", size.nodes(),
               size.racks_per_pod < size.racks ? 3 : 2, tally.own.exact - before.own.exact,
               tally.own.trials - before.own.trials, tally.voting.exact - before.voting.exact,
               tally.two_passes.exact - before.two_passes.exact,
               tally.bisection.exact - before.bisection.exact);
  }
  for (const auto& [least, bin] : tally.bins)
    fmt::print("from {}: {} cables, stated {:.4f}, at fault {:.4f}\n", least, bin[0], bin[1] / bin[0],
               bin[2] / bin[0]);
  const auto accused = [](const Score& score) { return 1.0 * score.accused / score.trials; };
  bool met =
      figure("bad cables named exactly, %", tally.own.percent(), ">=", 99,
             fmt::format("voting: {:.0f}; two passes: {:.0f}; bisection: {:.0f}", tally.voting.percent(),
                         tally.two_passes.percent(), tally.bisection.percent()));
  met &= figure("sound parts named in a trial", accused(tally.own), "<", 0.001,
                fmt::format("voting: {:.2g}; two passes: {:.2g}; bisection: {:.2g}", accused(tally.voting),
                            accused(tally.two_passes), accused(tally.bisection)));
  return figure("most rounds of flows", tally.most_rounds, "<=", 6) && met;
}

bool measure_speed() {
  Tally tally;
  for (const uint64_t seed : {1, 2}) run_trial({512, 32, 32, 1, 512}, seed, tally);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  bool met = figure("16,384 nodes: exact, %", tally.own.percent(), ">=", 99,
                    fmt::format("voting: {:.0f}", tally.voting.percent()));
  met &= figure("16,384 nodes: rounds of flows", tally.most_rounds, "<=", 6);
  met &= figure("16,384 nodes: planning the slowest round, s", tally.slowest_round, "<", 2);
  return figure("16,384 nodes: memory with the simulator's, MB", static_cast<double>(usage.ru_maxrss) / 1024,
                "<", 1000) &&
         met;
}

}  // namespace
}  // namespace muster::bench

int main(int argc, char** argv) {
  const muster::Strings words(argv + 1, argv + argc);
  if (!words.empty() && words[0] == "speed") return muster::bench::measure_speed() ? 0 : 1;
  const auto number = [&](size_t at, int otherwise) {
    return static_cast<int>(muster::parse_int(at < words.size() ? words[at] : "").value_or(otherwise));
  };
  return muster::bench::measure_accuracy(number(1, 200), number(2, 1)) ? 0 : 1;
}
