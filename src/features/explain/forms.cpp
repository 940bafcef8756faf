#include "features/explain/forms.h"

#include <algorithm>
#include <cctype>

#include "formats/doc/fields.h"
#include "formats/doc/write.h"
#include "formats/markup/csv.h"
#include "formats/markup/junit.h"
#include "formats/markup/markdown.h"
#include "formats/markup/text_page.h"
#include "formats/markup/xml.h"

namespace muster::explain {
namespace {

using Table = std::vector<Strings>;

std::string headline(const Explanation& explanation) {
  std::string cause(name_of(explanation.cause));
  std::ranges::transform(cause, cause.begin(), [](unsigned char c) { return std::toupper(c); });
  return fmt::format("{}: {}", explanation.cause == Cause::kNone ? "NO FAILURE" : cause, explanation.summary);
}

/// With a heading row.
Table suspects_table(const Explanation& explanation, size_t most) {
  const auto number = [](std::optional<int> value) { return value ? std::to_string(*value) : ""; };
  Table rows = {{"Rank", "Host", "GPU", "Device", "Last call", "What it did"}};
  for (const Suspect& one : explanation.suspects | std::views::take(most)) {
    rows.push_back({number(one.rank), one.host.value_or(""), number(one.gpu), one.device.value_or(""),
                    one.call_site.value_or(""),
                    one.what + (one.cleared == true ? "; its host tests sound" : "")});
  }
  return rows;
}

/// The lists below the suspects, by title.
std::vector<std::pair<const char*, Strings>> sections_of(const Explanation& explanation) {
  Strings notes = explanation.notes;
  Strings read;
  for (const auto& [key, noun] : {std::pair("dumps", "dump"),
                                  {"cutOffDumps", "cut-off dump"},
                                  {"logs", "log"},
                                  {"rasReplies", "RAS answer"},
                                  {"passedOver", "unrelated file"}}) {
    if (const int count = explanation.read.at(key); count > 0) read.push_back(count_of(count, noun));
  }
  if (!read.empty()) notes.push_back(fmt::format("Found {}.", join(read, ", ")));
  std::vector<std::pair<const char*, Strings>> sections = {
      {"Evidence",
       each_of(explanation.lines, [](const Quote& line) { return line.source + ": " + line.text; })},
      {"Next", explanation.next_steps},
      {"Notes", std::move(notes)}};
  std::erase_if(sections, [](const auto& section) { return section.second.empty(); });
  return sections;
}

std::string as_text(const Explanation& explanation, bool colour) {
  using enum TextPage::Style;
  constexpr size_t kMostSuspects = 10;
  TextPage page(colour);
  page.line(0, headline(explanation),
            explanation.cause == Cause::kNone       ? kGood
            : explanation.cause == Cause::kHardware ? kBad
                                                    : kDoubtful);
  Table rows = suspects_table(explanation, kMostSuspects);
  for (size_t column = rows[0].size(); column-- > 0;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const Strings& row) { return !row[column].empty(); }))
      continue;
    for (Strings& row : rows) row.erase(row.begin() + static_cast<ptrdiff_t>(column));
  }
  if (rows.size() > 1) {
    page.heading("Suspects");
    page.table(2, rows);
  }
  if (explanation.suspects.size() > kMostSuspects)
    page.line(2, fmt::format("and {} more; -o json lists all", explanation.suspects.size() - kMostSuspects),
              kFaint);
  for (const auto& [title, lines] : sections_of(explanation)) {
    page.heading(title);
    for (const std::string& line : lines) page.line(2, line);
  }
  return page.take();
}

std::string as_markdown(const Explanation& explanation, const Table& suspects) {
  std::string text = fmt::format("# {}\n", markup::literal(headline(explanation)));
  if (suspects.size() > 1) text += "\n## Suspects\n\n" + markup::markdown_table(suspects);
  for (const auto& [title, lines] : sections_of(explanation)) {
    text += fmt::format("\n## {}\n\n", title);
    for (const std::string& line : lines) text += fmt::format("- {}\n", markup::literal(line));
  }
  return text;
}

std::string as_html(const Explanation& explanation, const Table& suspects) {
  const markup::Document page;
  page.top().add("title", headline(explanation));
  const markup::Element body = page.top().add("body");
  body.add("h1", headline(explanation));
  if (suspects.size() > 1) {
    body.add("h2", "Suspects");
    const markup::Element table = body.add("table");
    for (const Strings& cells : suspects) {
      const markup::Element row = table.add("tr");
      for (const std::string& cell : cells) row.add(&cells == suspects.data() ? "th" : "td", cell);
    }
  }
  for (const auto& [title, lines] : sections_of(explanation)) {
    body.add("h2", title);
    const markup::Element list = body.add("ul");
    for (const std::string& line : lines) list.add("li", line);
  }
  return R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>body{font-family:sans-serif;max-width:70em;margin:auto;overflow-wrap:anywhere}h1{font-size:1.4em}th,td{text-align:left;padding:.2em 1em .2em 0}</style>
)" + page.as_html() +
         "</html>\n";
}

std::string as_junit(const Explanation& explanation) {
  using Result = markup::TestCase::Result;
  const markup::TestCase job{.name = explanation.job.value_or("(the job)"),
                             .result = explanation.cause == Cause::kNone       ? Result::kPassed
                                       : explanation.cause == Cause::kHardware ? Result::kFailure
                                                                               : Result::kError,
                             .type = std::string(name_of(explanation.cause)),
                             .message = explanation.summary,
                             .output = as_text(explanation, false)};
  return markup::as_junit({{.name = "muster explain", .started = current_time(), .cases = {job}}});
}

std::string as_csv(const Explanation& explanation, Table rows) {
  if (rows.size() == 1) rows.push_back({"", "", "", "", "", explanation.summary});
  std::string text = markup::csv_row({"job", "cause", "rank", "host", "gpu", "device", "callSite", "what"});
  for (Strings& row : rows | std::views::drop(1)) {
    row.insert(row.begin(), {explanation.job.value_or(""), std::string(name_of(explanation.cause))});
    text += markup::csv_row(row);
  }
  return text;
}

}  // namespace

std::string explanation_in(const std::string& form, const Explanation& explanation, bool colour) {
  if (form == "json") return to_pretty_json(to_doc(explanation));
  if (form == "junit") return as_junit(explanation);
  const Table suspects = suspects_table(explanation, explanation.suspects.size());
  if (form == "csv") return as_csv(explanation, suspects);
  if (form == "html") return as_html(explanation, suspects);
  return form == "markdown" ? as_markdown(explanation, suspects) : as_text(explanation, colour);
}

}  // namespace muster::explain
