#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hostlist.h"
#include "base/statistics.h"
#include "features/preflight/result.h"
#include "formats/markup/text_page.h"

namespace muster::preflight {
namespace {

constexpr size_t kMostLinesInList = 30;

void list_on_page(TextPage& page, std::string_view title, const Strings& lines) {
  if (!lines.empty()) page.heading(title);
  for (size_t i = 0; i < std::min(lines.size(), kMostLinesInList); ++i) page.line(2, lines[i]);
  if (lines.size() > kMostLinesInList)
    page.line(2, fmt::format("and {} more", lines.size() - kMostLinesInList));
}

Strings finding_lines(const PreflightSummary& summary) {
  Strings lines;
  for (const Finding& finding : summary.findings) {
    lines.push_back(fmt::format("{} ({})  {}: {}", finding.name,
                                finding.device.empty() ? name_of(finding.kind) : finding.device,
                                name_of(finding.reason), finding.message));
    if (finding.reproduce) lines.back() += "; again: " + *finding.reproduce;
  }
  return lines;
}

Strings untested_lines(const PreflightSummary& summary) {
  std::map<std::string, Strings> by_cause;
  for (const Untested& node : summary.untested)
    by_cause[fmt::format("{}: {}", name_of(node.reason), node.message)].push_back(node.name);
  Strings lines;
  for (const auto& [cause, nodes] : by_cause) lines.push_back(brief_hostlist(nodes) + "  " + cause);
  return lines;
}

Strings row_of_kind(const std::vector<const PreflightCheck*>& checks) {
  const PreflightCheck& first = *checks[0];
  std::vector<double> figures;
  std::set<std::string_view> groups;
  size_t passed = 0;
  for (const PreflightCheck* check : checks) {
    if (check->figure) figures.push_back(*check->figure);
    groups.insert(check->groups.begin(), check->groups.end());
    passed += check->result == Outcome::kPassed ? 1 : 0;
  }
  Strings row = {first.kind, groups.empty() || first.kind == "links" ? "" : count_of(groups.size(), "group"),
                 first.bytes == 0 ? first.test : first.test + " " + format_bytes(first.bytes),
                 fmt::format("{} of {} passed", passed, count_of(checks.size(), "check"))};
  if (figures.empty()) return row;
  std::ranges::sort(figures);
  const char* unit = first.test == "gemm" ? "TFLOP/s" : "GB/s";
  row.push_back(figures.size() == 1 ? fmt::format("{} {}", format_figure(figures[0]), unit)
                                    : fmt::format("worst {}, median {} {}", format_figure(figures[0]),
                                                  format_figure(median_of(figures)), unit));
  return row;
}

}  // namespace

std::string result_as_text(const PreflightResult& result, bool colour) {
  using Style = TextPage::Style;
  const PreflightSummary& summary = result.summary;
  const bool passed = summary.result == Outcome::kPassed;
  const bool failed = summary.result == Outcome::kFailed;
  TextPage page(colour);
  page.line(0,
            fmt::format("{}{}: {}",
                        passed            ? "PASSED"
                        : failed          ? "FAILED"
                        : summary.refused ? "REFUSED"
                                          : "COULD NOT TEST",
                        result.simulated ? " (simulated)" : "", summary.message),
            passed   ? Style::kGood
            : failed ? Style::kBad
                     : Style::kDoubtful);
  list_on_page(page, "Failed", finding_lines(summary));
  list_on_page(page, "Not tested", untested_lines(summary));
  list_on_page(page, "Warnings", summary.warnings);

  Strings kinds;
  std::map<std::string, std::vector<const PreflightCheck*>> by_kind;
  for (const PreflightCheck& check : result.checks) {
    const std::string key = check.kind + " " + check.test;
    if (!by_kind.contains(key)) kinds.push_back(key);
    by_kind[key].push_back(&check);
  }
  std::vector<Strings> rows;
  for (const std::string& key : kinds) rows.push_back(row_of_kind(by_kind[key]));
  if (rows.empty()) return page.take();
  page.heading(
      fmt::format("Checks: {} in {:.1f} s", count_of(summary.rounds, "round"), to_seconds(summary.took)));
  page.table(2, rows);
  return page.take();
}

}  // namespace muster::preflight
