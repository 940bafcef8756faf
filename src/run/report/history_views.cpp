#include "run/report/history_views.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/statistics.h"
#include "formats/doc/fields.h"
#include "formats/markup/text_page.h"
#include "logs/metrics.h"

namespace muster::history {
namespace {

Doc run_lead(const RunRecord& record) {
  return Doc::object({{"id", record.header.id},
                      {"name", record.header.name},
                      {"startTime", format_time(record.header.started)},
                      {"backend", record.header.backend},
                      {"simulated", record.header.simulated}});
}

Doc slowdown_as_json(const Slowdown& one) {
  return Doc::object({{"kind", one.part.node.empty() ? "fleet" : "node"},
                      {"name", one.part.node},
                      {"device", one.part.device},
                      {"category", one.trait.category},
                      {"gpuModel", one.trait.gpu_model},
                      {"groupSize", one.trait.nodes},
                      {"metric", one.trait.metric},
                      {"simulated", one.trait.simulated},
                      {"before", one.before},
                      {"now", one.now},
                      {"slowdown", one.loss}});
}

/// Rows after the heading are cut, and it says so.
void long_table(TextPage& page, std::vector<Strings> rows) {
  constexpr size_t kMostRows = 60;
  const size_t omitted = rows.size() - std::min(rows.size(), kMostRows);
  rows.resize(rows.size() - omitted);
  page.table(2, rows);
  if (omitted > 0)
    page.line(2, fmt::format("and {} more; -o json lists all", omitted), TextPage::Style::kFaint);
}

void show_slowdowns(TextPage& page, const Doc& slowdowns) {
  // The members of a slow group all have its figures.
  std::vector<std::pair<Strings, Strings>> lines;
  for (const Doc& one : slowdowns.items()) {
    const int64_t size = one["groupSize"].integer();
    Strings cells = {
        one["device"].text(), one["category"].text() + (one["simulated"].boolean() ? " (simulated)" : ""),
        one["metric"].text() + (size > 1 ? fmt::format(" in groups of {}", size) : ""),
        fmt::format("{} -> {}", format_figure(one["before"].number()), format_figure(one["now"].number())),
        fmt::format("{:.0f}% slower", 100 * one["slowdown"].number())};
    if (lines.empty() || lines.back().second != cells) lines.emplace_back(Strings(), std::move(cells));
    lines.back().first.push_back(one["name"].text());
  }
  std::vector<Strings> rows;
  for (auto& [names, cells] : lines) {
    cells[0] = names[0].empty() ? "the whole fleet" : fmt::format("{} {}", brief_hostlist(names), cells[0]);
    rows.push_back(std::move(cells));
  }
  long_table(page, std::move(rows));
}

std::string backend_cell(const Doc& run) {
  return run["simulated"].boolean() ? "simulated" : run["backend"].text();
}

void show_runs(TextPage& page, const Doc& runs) {
  std::vector<Strings> rows = {
      {"RUN", "NAME", "BACKEND", "RESULT", "PASSED", "FAILED", "UNTESTED", "AT FAULT"}};
  for (const Doc& run : runs.items()) {
    rows.push_back({run["id"].text(), run["name"].text(), backend_cell(run), run["result"].text(),
                    run["nodes"]["passed"].text(), run["nodes"]["failed"].text(),
                    run["nodes"]["untested"].text(), brief_hostlist(from_doc<Strings>(run["convicted"]))});
  }
  page.table(2, rows);
}

void show_part(TextPage& page, const Doc& runs) {
  std::vector<Strings> rows = {{"RUN", "BACKEND", "CATEGORY", "RESULT", "SHOWED"}};
  for (const Doc& run : runs.items()) {
    Strings notes;
    for (const Doc& finding : run["findings"].items())
      notes.push_back(fmt::format("{}: {}", finding["reason"].text(), finding["message"].text()));
    for (const Doc& figure : notes.empty() ? run["figures"].items() : Doc::Array()) {
      const int64_t size = figure["groupSize"].integer();
      notes.push_back(fmt::format("{} {}{} (fleet {})", figure["metric"].text(),
                                  format_figure(figure["value"].number()),
                                  size > 1 ? fmt::format(" in groups of {}", size) : "",
                                  format_figure(figure["fleetMedian"].number())));
    }
    rows.push_back({run["id"].text(), backend_cell(run), run["category"].text(), run["result"].text(),
                    join(notes, "; ")});
  }
  page.table(2, rows);
}

/// For each metric and size of group, that of the node's worst device.
Doc node_figures(const RunRecord& record, const std::string& category, const std::string& node) {
  Doc figures = Doc::array();
  for (const auto& [trait, parts] : record.figures) {
    if (trait.category != category) continue;
    const std::pair<const NodeOrDevice, double>* worst = nullptr;
    std::vector<double> fleet;
    for (const auto& part : parts) {
      fleet.push_back(part.second);
      if (part.first.node == node &&
          (worst == nullptr || speed_ratio(trait.metric, part.second, worst->second) < 1))
        worst = &part;
    }
    if (worst == nullptr) continue;
    figures.push(Doc::object({{"metric", trait.metric},
                              {"groupSize", trait.nodes},
                              {"device", worst->first.device},
                              {"value", worst->second},
                              {"fleetMedian", median_of(std::move(fleet))}}));
  }
  return figures;
}

}  // namespace

Doc run_as_json(const RunRecord& record) {
  const Standing& standing = record.standing;
  Doc run = run_lead(record);
  run.add("result", name_of(standing.outcome));
  run.add("nodes", Doc::object({{"passed", standing.passed.size()},
                                {"failed", standing.failed.size()},
                                {"untested", standing.untested.size()}}));
  const std::set<std::string> convicted = convicted_in(record);
  run.add("convicted", to_doc(Strings(convicted.begin(), convicted.end())));
  return run;
}

std::vector<Doc> part_as_json(const RunRecord& record, const std::string& name) {
  std::vector<Doc> entries;
  for (const auto& [category, outcomes] : record.outcomes) {
    Doc findings = Doc::array();
    for (const CategoryFinding& one : record.findings) {
      if (one.category == category && one.finding.name == name) findings.push(to_doc(one.finding));
    }
    if (findings.items().empty() && !outcomes.contains(name)) continue;
    Doc& entry = entries.emplace_back(run_lead(record));
    entry.add("category", category);
    entry.add("result", name_of(outcomes.contains(name) ? outcomes.at(name) : Outcome::kFailed));
    entry.add("findings", std::move(findings));
    entry.add("figures", node_figures(record, category, name));
  }
  return entries;
}

Doc history_as_json(std::vector<Doc> runs, const Trends& trends, double tolerance, const std::string& name) {
  Doc slower = Doc::array();
  for (const Slowdown& one : trends.slowdowns(tolerance)) {
    if (name.empty() || one.part.node.empty() || one.part.node == name) slower.push(slowdown_as_json(one));
  }
  Doc offenders = Doc::array();
  for (const Offender& one : trends.repeat_offenders()) {
    if (!name.empty() && one.name != name) continue;
    offenders.push(Doc::object({{"kind", name_of(one.kind)},
                                {"name", one.name},
                                {"simulated", one.simulated},
                                {"lastReason", name_of(one.reason)},
                                {"runs", to_doc(one.runs)}}));
  }
  Doc history = Doc::object({{"slower", std::move(slower)}, {"repeatOffenders", std::move(offenders)}});
  if (!name.empty()) history.add("name", name);
  history.add("runs", Doc::array(std::move(runs)));
  return history;
}

std::string history_as_text(const Doc& history, bool colour) {
  TextPage page(colour);
  page.heading(history.has("name") ? "The record of " + history["name"].text() : "Runs");
  (history.has("name") ? show_part : show_runs)(page, history["runs"]);
  if (!history["slower"].items().empty()) page.heading("Slower than its own past");
  show_slowdowns(page, history["slower"]);
  std::vector<Strings> rows;
  for (const Doc& one : history["repeatOffenders"].items()) {
    const Doc::Array& runs = one["runs"].items();
    rows.push_back({one["name"].text() + (one["simulated"].boolean() ? " (simulated)" : ""),
                    one["kind"].text(), fmt::format("convicted in {} runs", runs.size()),
                    fmt::format("last in {}: {}", runs.back().text(), one["lastReason"].text())});
  }
  if (!rows.empty()) page.heading("Repeat offenders");
  long_table(page, std::exchange(rows, {}));
  for (const Doc& host : history["jobSuspects"].items()) {
    const Doc::Array& jobs = host["jobs"].items();
    rows.push_back({host["name"].text(), "in " + count_of(jobs.size(), "job"),
                    fmt::format("last, on {}: {}", jobs.back()["time"].text(), jobs.back()["what"].text())});
  }
  if (!rows.empty()) page.heading("Suspects in failed jobs");
  long_table(page, std::move(rows));
  return page.take();
}

Doc comparison_as_json(const RunRecord& before, const RunRecord& after, const Comparison& comparison) {
  Doc changes = Doc::array();
  for (const Shift& shift : comparison.shifts) {
    changes.push(Doc::object(
        {{"change", name_of(shift.kind)}, {"category", shift.category}, {"names", to_doc(shift.names)}}));
  }
  Doc slower = Doc::array();
  for (const Slowdown& one : comparison.slowdowns) slower.push(slowdown_as_json(one));
  return Doc::object({{"result", name_of(comparison.outcome)},
                      {"before", run_as_json(before)},
                      {"after", run_as_json(after)},
                      {"figuresCompared", comparison.figures},
                      {"changes", std::move(changes)},
                      {"slower", std::move(slower)}});
}

std::string comparison_as_text(const Doc& comparison, bool colour) {
  using Style = TextPage::Style;
  TextPage page(colour);
  const auto outcome = from_doc<Outcome>(comparison["result"]);
  const std::string runs = fmt::format("run {} beside run {}{}", comparison["after"]["id"].text(),
                                       comparison["before"]["id"].text(),
                                       comparison["after"]["simulated"].boolean() ? " (simulated)" : "");
  if (outcome == Outcome::kCouldNotTest) {
    page.line(0, fmt::format("NOTHING TO COMPARE: {}: no node has a result for one category in both", runs),
              Style::kDoubtful);
  } else {
    const int64_t figures = comparison["figuresCompared"].integer();
    page.line(0,
              fmt::format("{}: {}, by {}", outcome == Outcome::kPassed ? "NO WORSE" : "WORSE", runs,
                          figures == 0 ? "their results only: no figures were measured alike"
                                       : "their results and " + count_of(figures, "figure")),
              outcome == Outcome::kPassed ? Style::kGood : Style::kBad);
  }
  std::vector<Strings> rows;
  for (const Doc& change : comparison["changes"].items()) {
    std::string words = change["change"].text();
    std::ranges::replace(words, '-', ' ');
    rows.push_back({words, change["category"].text(), brief_hostlist(from_doc<Strings>(change["names"]))});
  }
  if (!rows.empty()) page.heading("Results");
  page.table(2, rows);
  if (!comparison["slower"].items().empty()) page.heading("Slower");
  show_slowdowns(page, comparison["slower"]);
  return page.take();
}

}  // namespace muster::history
