// All that a diagnosis has to say short of a finding.

#include <fmt/core.h>

#include <cmath>

#include "run/plan/diagnosis/findings.h"
#include "run/plan/diagnosis/round.h"
#include "run/plan/diagnosis/shortfalls.h"

namespace muster::diagnosis {
namespace {

std::string describe_shape(const Shape& shape) {
  constexpr auto kPaths = std::to_array<std::string_view>(
      {"", " over NVLink", " over the network", " over NVLink and the network"});
  if (shape.size == 1) return "nodes by themselves";
  return fmt::format("groups of {}{}{}{}{}", shape.size > 20 ? "about " : "", shape.size,
                     kPaths.at(static_cast<size_t>(shape.path)),
                     shape.tiers > 0 ? " across " + count_of(shape.tiers, "switch tier") : "",
                     shape.loaded() ? " with the uplinks full" : "");
}

/// The first reason that is given for a node stands.
class Doubts {
 public:
  Doubts(const Assessment& state, bool finished, Conclusion& conclusion)
      : state_(state),
        layout_(state.layout),
        finished_(finished),
        conclusion_(conclusion),
        settled_(layout_.size()) {
    for (const Finding& finding : conclusion.findings) {
      if (const auto found = layout_.numbers.find(finding.name); found != layout_.numbers.end())
        settled_[found->second] = true;
    }
  }

  void add_suspicions(bool with_speed = false) {
    for (int node = 0; node < layout_.size(); ++node) {
      if (state_.evidence.lost_nodes.contains(layout_.names[node]))
        leave_untested(node, Reason::kAgentLost, "its agent was lost");
    }
    // A slow closing run tells more than a faint suspicion of each of its nodes.
    const auto faint = std::ranges::find_if(
        state_.cases, [](const Case& one) { return one.probability() <= kPolicy.notable; });
    std::for_each(state_.cases.begin(), faint, [&](const Case& one) { weigh(one); });
    if (with_speed) require_speed();
    std::for_each(faint, state_.cases.end(), [&](const Case& one) { weigh(one); });
    note_unexplained_runs();
  }

  void add_all() {
    add_suspicions(true);
    require_passes();
    require_thresholds();
    require_closing_run();
    note_oversubscription();
    note_limits();
    if (!conclusion_.proven) conclusion_.proven.emplace();
    for (int node = 0; node < layout_.size(); ++node) {
      // A node that is out with no finding is slower than its peers by less than the tolerance.
      if (!settled_[node] && (state_.has_passed(node) || state_.nodes[node].out))
        conclusion_.proven->push_back(layout_.names[node]);
    }
  }

 private:
  void leave_untested(int node, Reason reason, const std::string& message) {
    if (!settled_[node]) conclusion_.untested.push_back({layout_.names[node], reason, message});
    settled_[node] = true;
  }

  void warn(std::string warning) {
    constexpr size_t kMostWarnings = 40;
    if (++warnings_ <= kMostWarnings) conclusion_.warnings.push_back(std::move(warning));
    if (warnings_ == kMostWarnings + 1) conclusion_.warnings.emplace_back("further doubts are left out");
  }

  const JobResult& result_of(int sample) const { return *state_.job_of(sample).result; }

  void weigh(const Case& one) {
    const Part& part = one.part();
    if (one.shown.empty()) return;
    const JobResult& latest = result_of(one.shown.back());
    const bool slows = one.best->family.ending == Ending::kRan;
    if (part.kind == PartKind::kSetup) {
      if (!state_.settings.follows_up) weigh_setup(one);
    } else if (one.convicted) {
      // Parts with a finding are settled already. The others met an obstacle, which blames no hardware.
      if (!slows && (part.kind == PartKind::kNode || part.kind == PartKind::kPair))
        leave_untested(part.index, latest.reason, latest.message);
      if (!slows && part.kind == PartKind::kPair) leave_untested(part.other, latest.reason, latest.message);
      if (part.kind != PartKind::kNode && !slows && latest.outcome == Outcome::kCouldNotTest)
        leave_all_untested(state_.samples[one.shown.back()], latest.reason, "");
      if (part.kind == PartKind::kNode && slows && !settled_[part.index])
        warn(layout_.names[part.index] + " is slower than its peers, though by too little to call a fault");
    } else if ((one.open && state_.doubts[one.shown.back()] > kPolicy.substantial) ||
               (one.rounds > 1 && one.probability() > kPolicy.probable)) {
      weigh_open(one);
    } else if (one.probability() > kPolicy.notable) {
      warn(fmt::format("{} may have a fault{} (probability {:.2f}); see job {}", describe_part(part, layout_),
                       one.best->chance < 1 && !state_.settings.thorough
                           ? " that comes and goes, which --thorough would settle"
                           : "",
                       one.probability(), state_.job_of(one.shown.back()).name));
    }
  }

  void weigh_setup(const Case& one) {
    if (one.best->family.ending == Ending::kRan || one.probability() < kPolicy.likely) return;
    const JobResult& first = result_of(one.shown[0]);
    const std::string message =
        one.shown.size() == 1
            ? first.message
            : fmt::format("all {} of one kind failed alike, which points at the set-up; the first: {}",
                          count_of(one.shown.size(), "run"), first.message);
    const Reason reason = first.outcome == Outcome::kCouldNotTest ? first.reason : Reason::kCommonCause;
    for (const int sample : one.shown) {
      for (const int node : state_.samples[sample].nodes) leave_untested(node, reason, message);
    }
  }

  void weigh_open(const Case& one) {
    const Part& part = one.part();
    const Sample& sample = state_.samples[one.shown.back()];
    const bool likely = one.probability() > kPolicy.notable;
    const std::string message =
        likely ? fmt::format(
                     "{} may be at fault (probability {:.2f}), but the runs do not settle it; see job {}",
                     describe_part(part, layout_), one.probability(), state_.job_of(sample).name)
               : fmt::format("job {} went wrong, and the runs do not settle which part is at fault",
                             state_.job_of(sample).name);
    if (likely && part.kind != PartKind::kNode) warn(message);
    if (part.kind == PartKind::kNode || part.kind == PartKind::kPair) {
      leave_untested(part.index, Reason::kInconclusive, message);
      if (part.kind == PartKind::kPair) leave_untested(part.other, Reason::kInconclusive, message);
    } else if (likely) {
      for (const int node : sample.nodes) leave_untested(node, Reason::kInconclusive, message);
    }
  }

  void note_unexplained_runs() {
    std::vector<bool> explained(state_.samples.size());
    for (const Case& one : state_.cases) {
      if (!one.convicted) continue;
      for (const Exposure& exposure : one.part().exposures) {
        // A part that is only slow does not explain wrong data.
        if (state_.samples[exposure.sample].ending != Ending::kWrongData ||
            one.best->family.ending == Ending::kWrongData)
          explained[exposure.sample] = true;
      }
    }
    Strings hiccups;
    std::map<Shape, std::vector<double>> slow_shapes;
    std::set<Shape> sound_shapes;
    for (int i = 0; i < std::ssize(state_.samples); ++i) {
      const Sample& sample = state_.samples[i];
      if (state_.sound(i)) sound_shapes.insert(sample.shape);
      if (explained[i] || state_.posterior.soundness[i] > kPolicy.unexplained) continue;
      if (sample.ending == Ending::kWrongData) {
        for (const int node : sample.nodes) {
          leave_untested(node, Reason::kInconclusive,
                         fmt::format("job {} got wrong data, and no part could be shown to be the cause",
                                     state_.job_of(sample).name));
        }
      }
      if (sample.figure && !state_.posterior.collided[i])
        slow_shapes[sample.shape].push_back(state_.posterior.levels.deviations[i].loss);
      if (state_.doubts[i] < kPolicy.substantial && !state_.posterior.collided[i])
        hiccups.push_back(state_.job_of(sample).name);
    }
    for (const auto& [shape, losses] : slow_shapes) {
      if (losses.size() < 2 || sound_shapes.contains(shape) || losses.back() < 0) continue;
      warn(fmt::format(
          "{} are {:.0f}% slower than other groups would suggest, with no sound one to compare them with",
          describe_shape(shape), 100 * (1 - std::exp(-losses.back()))));
    }
    for (const Shape& shape : state_.posterior.by_design)
      warn(describe_shape(shape) +
           " are much slower than other groups, all alike; that is taken for the design");
    if (const auto collided = std::ranges::count(state_.posterior.collided, true); collided > 1) {
      warn(fmt::format(
          "{} across uplinks were slow, on no uplink more than on the others, as when flows are hashed "
          "onto one cable",
          count_of(collided, "run")));
    }
    if (hiccups.empty()) return;
    const size_t count = hiccups.size();
    hiccups.resize(std::min<size_t>(count, 3));
    warn(fmt::format("{} of {} failed or stood out with no lasting cause: {}{}", count,
                     count_of(state_.samples.size(), "run"), join(hiccups, ", "), count > 3 ? ", ..." : ""));
  }

  /// A closing run that was slow twice is no pass, nor is a kind of group that always was.
  void require_speed() {
    struct Runs {
      int all = 0;
      std::vector<int> slow;
    };
    const std::map<int, Shortfall> shortfalls = find_shortfalls(state_);
    std::map<Nodes, Runs> closings;
    for (Nodes& group : state_.closing_groups()) closings[std::move(group)];
    std::map<Shape, Runs> shapes;
    for (int i = 0; i < std::ssize(state_.samples); ++i) {
      const Sample& sample = state_.samples[i];
      const auto shortfall = shortfalls.find(i);
      const bool slow =
          shortfall != shortfalls.end() && (shortfall->second.among_peers || !state_.settings.has_threshold);
      if (const auto closing = closings.find(sample.nodes); slow && closing != closings.end())
        closing->second.slow.push_back(i);
      if (holds_convicted_part(i)) continue;
      ++shapes[sample.shape].all;
      if (slow) shapes[sample.shape].slow.push_back(i);
    }
    const auto refuse = [&](const Runs& runs, const std::string& lead) {
      for (const int i : runs.slow) {
        for (const int node : state_.samples[i].nodes)
          leave_untested(node, Reason::kCommonCause, lead + shortfalls.at(runs.slow.back()).message);
      }
    };
    for (const auto& [group, runs] : closings) {
      if (runs.slow.size() > 1)
        refuse(runs, "the run of all cleared nodes was slow again, with no part to blame: ");
    }
    for (const auto& [shape, runs] : shapes) {
      if (runs.all > 1 && std::ssize(runs.slow) == runs.all)
        refuse(runs, describe_shape(shape) + " are all slow, with no part to blame: ");
    }
  }

  bool holds_convicted_part(int sample) const {
    const Nodes& nodes = state_.samples[sample].nodes;
    return std::ranges::any_of(nodes, [&](int node) {
      const NodeState& own = state_.nodes[node];
      return own.out || own.behind_fault || own.island != state_.nodes[nodes[0]].island;
    });
  }

  void require_passes() {
    std::vector<const Job*> setbacks(layout_.size());
    for (int i = 0; i < std::ssize(state_.samples); ++i) {
      for (const int node : state_.samples[i].nodes)
        setbacks[node] = state_.sound(i) ? setbacks[node] : &state_.job_of(i);
    }
    const auto others = std::ranges::count(state_.nodes, false, &NodeState::out);
    for (int node = 0; node < layout_.size(); ++node) {
      if (state_.nodes[node].out || state_.has_passed(node)) continue;
      if (layout_.size() < state_.settings.small && !state_.settings.singles) {
        leave_untested(node, Reason::kTooFewNodes, "there are fewer nodes like it than minGroupSize");
      } else if (!finished_) {
        leave_untested(node, Reason::kNotReached, "the diagnosis ended before it had passed on every path");
      } else if (others < state_.settings.small) {
        leave_untested(node, Reason::kGroupFailed, "no sound node is left to test its links with");
      } else if (setbacks[node] != nullptr && setbacks[node]->result->outcome == Outcome::kCouldNotTest) {
        leave_untested(node, setbacks[node]->result->reason, setbacks[node]->result->message);
      } else {
        leave_untested(node, Reason::kGroupFailed, "it could not be run on every path without a faulty part");
      }
    }
  }

  /// One threshold cannot suit every shape. It is held to on the path that the user's own jobs take inside a
  /// rack.
  Path main_path() const {
    return layout_.size() == 1 ? Path::kAlone : layout_.cliques.empty() ? Path::kNetwork : Path::kNvlink;
  }

  void require_thresholds() {
    std::vector<const Job*> misses(layout_.size());
    std::vector<bool> met(layout_.size());
    std::map<Shape, std::pair<size_t, size_t>> counts;
    for (int i = 0; i < std::ssize(state_.samples); ++i) {
      const Sample& sample = state_.samples[i];
      if (!state_.sound(i)) continue;
      // The threshold could not be applied.
      if (result_of(i).outcome == Outcome::kCouldNotTest) leave_all_untested(sample, result_of(i).reason, "");
      counts[sample.shape].first += sample.missed ? 1 : 0;
      ++counts[sample.shape].second;
      for (const int node : sample.nodes) {
        if (sample.shape.path == main_path() && sample.missed) misses[node] = &state_.job_of(i);
        if (sample.shape.path == main_path() && !sample.missed) met[node] = true;
      }
    }
    std::string message;
    for (int node = 0; node < layout_.size(); ++node) {
      if (misses[node] == nullptr || met[node]) continue;
      if (message.empty())
        message = "it misses a threshold, as its sound peers do; such as: " + misses[node]->result->message;
      leave_untested(node, Reason::kCommonCause, message);
    }
    for (const auto& [shape, count] : counts) {
      if (count.first == 0 || !message.empty()) continue;
      warn(fmt::format("{} of {} {} missed a threshold with no part to blame; it may not suit them",
                       count.first, count.second, describe_shape(shape)));
    }
  }

  void leave_all_untested(const Sample& sample, Reason reason, const std::string& lead) {
    for (const int node : sample.nodes)
      leave_untested(node, reason, lead + state_.job_of(sample).result->message);
  }

  void require_closing_run() {
    for (const Nodes& group : state_.closing_groups()) {
      const int latest = state_.latest_run_of(group);
      if (latest < 0 && finished_) continue;
      if (!finished_ &&
          (latest < 0 || !state_.sound(latest) || state_.job_of(latest).trial.purpose == kScreening)) {
        for (const int node : group)
          leave_untested(node, Reason::kNotReached,
                         "the diagnosis ended before the cleared nodes had run together");
        continue;
      }
      const Sample& sample = state_.samples[latest];
      if (sample.ending != Ending::kRan || (sample.missed && sample.shape.path == main_path()))
        leave_all_untested(sample, Reason::kCommonCause,
                           "the run of all cleared nodes failed with no part to blame: ");
    }
  }

  /// With too few switches to compare, only the user can tell this from a fault.
  void note_oversubscription() {
    // By tiers climbed: the best figure with the uplinks quiet, and with them full.
    std::map<int, std::array<double, 2>> best;
    for (const Sample& sample : state_.samples) {
      if (!sample.figure || sample.size() != state_.settings.small || sample.shape.tiers == 0) continue;
      double& figure = best[sample.shape.tiers][sample.shape.loaded() ? 1 : 0];
      figure = std::max(figure, std::exp(*sample.figure));
    }
    for (const auto& [tiers, figures] : best) {
      if (const auto [quiet, full] = figures; full > 0 && full < kPolicy.oversubscribed * quiet) {
        warn(
            fmt::format("with the uplinks of tier {} full, the best group keeps {:.0f}% of its speed; that "
                        "is taken for the design",
                        tiers, 100 * full / quiet));
      }
    }
  }

  void note_limits() {
    const Settings& settings = state_.settings;
    if (layout_.unplaced.size() > 32 || (settings.saturate && layout_.tiers == 0))
      warn(fmt::format("no switch is known for {}, so their uplinks were not tested",
                       count_of(layout_.unplaced.size(), "node")));
    if (settings.nvlink && layout_.cliques.empty() && layout_.size() > 1)
      warn("no NVLink clique is known, so NVLink between nodes was tested only in the closing run");
  }

  const Assessment& state_;
  const Layout& layout_;
  bool finished_;
  Conclusion& conclusion_;
  std::vector<bool> settled_;
  size_t warnings_ = 0;
};

}  // namespace

void add_suspicions(const Assessment& state, bool finished, Conclusion& conclusion) {
  Doubts(state, finished, conclusion).add_suspicions();
}

void add_doubts(const Assessment& state, bool finished, Conclusion& conclusion) {
  Doubts(state, finished, conclusion).add_all();
}

bool left_uplinks_unloaded(const Layout& layout, std::span<const Sample> samples) {
  // More nodes than this do not fit under one leaf.
  constexpr int kLargestLeaf = 32;
  const bool has_uplinks =
      layout.unplaced.size() > kLargestLeaf ||
      std::ranges::any_of(layout.switches, [](const SwitchSpan& one) { return one.uplink >= 0; });
  return has_uplinks &&
         std::ranges::none_of(samples, [](const Sample& sample) { return sample.shape.loaded(); });
}

}  // namespace muster::diagnosis
