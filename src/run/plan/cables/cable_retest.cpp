#include "run/plan/cables/cable_retest.h"

#include <algorithm>

#include "run/plan/cables/cable_rounds.h"
#include "run/plan/cables/cable_stage.h"
#include "run/plan/cables/pair_rounds.h"
#include "run/plan/cables/part_names.h"

namespace muster::cables {
namespace {

class CableRetestPlanner final : public Planner {
 public:
  CableRetestPlanner(const WorkflowSpec& workflow, const Cluster& cluster)
      : nodes_(nodes_of(workflow)),
        part_(workflow.cohorts[0].retest->conviction),
        stage_(workflow, 0, cluster) {}

  std::vector<Trial> next_round(const Evidence& evidence) const override {
    // Between two readings of the counters, the workload loads the cable this often.
    constexpr int kLoads = 3;
    if (nodes_.empty()) return {};
    std::vector<Trial> trials = stage_.before_collectives(evidence);
    if (trials.empty()) trials = stage_.after_collectives(evidence);
    if (!trials.empty() && trials[0].test == kPortsTest && !evidence.jobs.empty() &&
        std::ssize(evidence.jobs) <= kLoads && evidence.lost_nodes.empty())
      return {{.nodes = nodes_, .purpose = "retest"}};
    return trials;
  }

  Conclusion conclude(const Evidence& evidence) const override {
    Conclusion conclusion = stage_.verdict(evidence).conclusion;
    conclusion.proven.emplace();
    const auto is_the_part = [&](const Finding& one) {
      return one.name == part_.name && one.device == part_.device;
    };
    const bool fails = std::ranges::any_of(conclusion.findings, is_the_part);
    const bool passes = !fails && is_proven(evidence);
    for (const std::string& node : nodes_) {
      if (passes) {
        conclusion.proven->push_back(node);
      } else {
        conclusion.untested.push_back(
            {node, fails ? Reason::kGroupFailed : Reason::kInconclusive,
             fails ? "it only sent probes"
                   : "the test that convicted " + part_.name + " could not be repeated"});
      }
    }
    return conclusion;
  }

  bool foreseeable() const override { return false; }

 private:
  bool is_proven(const Evidence& evidence) const {
    const CableReview& review = stage_.review(evidence);
    if (review.site.runs_pairs) {
      return have_pairs_crossed_focus(review) &&
             std::ranges::none_of(review.cases, [&](const CableCase& one) {
               return one.open && port_name(identify_part(review, one.belief.part)) == part_.name;
             });
    }
    if (!review.site.sends_flows) {
      const auto has_read = [](const Job& job) { return job.trial.test == kPortsTest && job.passed(); };
      // A link's width and speed come from the inventory, which has been read again.
      return part_.reason == Reason::kSlow ||
             (std::ranges::count_if(evidence.jobs, has_read) == 2 && review.cases.empty());
    }
    const std::vector<diagnosis::PartId> parts = parts_called(review, review.site.focus);
    const auto is_in_doubt = [&](const CableCase& one) {
      return (one.open || one.mild || !one.convicted.empty()) &&
             (parts.empty() || std::ranges::count(parts, one.belief.part) > 0);
    };
    if (review.log.flows.empty() || std::ranges::any_of(review.cases, is_in_doubt)) return false;
    // Once its links answer, a leaf's silent ones are no part any more.
    if (part_.kind == FindingKind::kUplink) return true;
    return !parts.empty() &&
           std::ranges::all_of(parts, [&](diagnosis::PartId part) { return is_covered(review, part); });
  }

  Strings nodes_;
  const Conviction& part_;
  CableStage stage_;
};

}  // namespace

bool is_cable_conviction(const Conviction& conviction) {
  return conviction.test &&
         (conviction.test->probe_test == kPathsTest || conviction.test->probe_test == kRoutesTest);
}

std::unique_ptr<Planner> make_cable_retest_planner(const WorkflowSpec& workflow, const Cluster& cluster) {
  return std::make_unique<CableRetestPlanner>(workflow, cluster);
}

}  // namespace muster::cables
