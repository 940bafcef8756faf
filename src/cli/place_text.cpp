#include "cli/place_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/markup/text_page.h"

namespace muster::cli {
namespace {

/// Longer tables are cut; the JSON has everything.
constexpr size_t kMostPlacementRows = 40;

void add_cut_table(TextPage& page, std::vector<Strings> rows) {
  const size_t more = rows.size() - std::min(rows.size(), kMostPlacementRows + 1);
  rows.resize(rows.size() - more);
  page.table(2, rows);
  if (more > 0)
    page.line(2, fmt::format("and {} more; -o json lists them all", more), TextPage::Style::kFaint);
}

void add_constraint_table(TextPage& page, const placement::GangSpec& workload,
                          std::vector<placement::Judgement> judgements) {
  if (judgements.size() > kMostPlacementRows)
    std::ranges::stable_sort(judgements, {}, &placement::Judgement::satisfied);
  std::vector<Strings> rows = {{"GROUP", "CONSTRAINT", "PROPAGATED", "SATISFIED", "REACHED", "WHY NOT"}};
  for (const placement::Judgement& judgement : judgements) {
    const placement::Constraint& constraint = workload.constraints[judgement.constraint];
    Strings reasons = {judgement.why, judgement.not_propagated};
    std::erase(reasons, "");
    rows.push_back(
        {workload.name_of(constraint.group),
         fmt::format("{} {}{}", constraint.required ? "requires" : "prefers", constraint.level.domain,
                     constraint.origin == placement::Origin::kTopology ? " (default)" : ""),
         !judgement.propagated   ? "unknown"
         : *judgement.propagated ? "yes"
                                 : "no",
         judgement.satisfied ? "yes" : "no",
         judgement.reached.empty() ? "-"
                                   : std::string(trim(judgement.reached + " " + judgement.reached_value)),
         join(reasons, "; ")});
  }
  page.heading("Constraints");
  add_cut_table(page, std::move(rows));
}

}  // namespace

std::string placement_to_text(const placement::GangSpec& workload, const placement::Placement& placement,
                              const std::string& verdict, bool good, bool colour) {
  TextPage page(colour);
  page.line(0, fmt::format("{} {}: {}", workload.kind, workload.name, verdict),
            good ? TextPage::Style::kGood : TextPage::Style::kBad);
  if (!placement.refusal.empty()) page.line(2, placement.refusal);
  if (!placement.judgements.empty()) add_constraint_table(page, workload, placement.judgements);
  if (placement.refusal.empty()) {
    std::vector<Strings> rows = {{"POD", "NODE"}};
    for (size_t pod = 0; pod < workload.pods.size(); ++pod)
      rows.push_back(
          {workload.pods[pod].name, placement.nodes[pod].empty() ? "(none)" : placement.nodes[pod]});
    page.heading("Pods");
    add_cut_table(page, std::move(rows));
  }
  return page.take();
}

}  // namespace muster::cli
