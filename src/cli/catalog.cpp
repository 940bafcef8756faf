#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "cli/certification_flags.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "formats/doc/fields.h"
#include "formats/doc/write.h"
#include "formats/markup/text_page.h"
#include "model/catalog/explain.h"
#include "run/plan/catalog_check.h"

namespace muster::cli {
namespace {

std::string shown_value(const Doc& value) {
  return value.is_array() || value.is_object() ? to_json(value) : value.text();
}

std::string listed_words(const Doc& list, std::string_view separator = ", ") {
  return join(from_doc<Strings>(list), separator);
}

std::string condition_in_words(const Doc& when) {
  Strings parts;
  for (const auto& [fact, match] : when.members()) {
    if (fact == "expression") {
      parts.push_back(match.text());
    } else if (!match.is_object() || fact == "topology") {
      parts.push_back(fmt::format("{} is {}", fact, shown_value(match)));
    }
    if (match.has("equals")) parts.push_back(fmt::format("{} is {}", fact, match["equals"].text()));
    if (match.has("in")) parts.push_back(fmt::format("{} is {}", fact, listed_words(match["in"], " or ")));
    if (match.has("notIn"))
      parts.push_back(fmt::format("{} is not {}", fact, listed_words(match["notIn"], " or ")));
  }
  return parts.empty() ? "always" : join(parts, "; ");
}

void show_members(TextPage& page, std::string_view title, const Doc& map) {
  std::vector<Strings> rows;
  for (const auto& [name, value] : map.members()) rows.push_back({name, shown_value(value)});
  if (rows.empty()) return;
  page.heading(title);
  page.table(2, rows);
}

void show_command(TextPage& page, const Doc& command) {
  constexpr size_t kWidth = 100;
  page.heading("Command");
  std::string line;
  for (const Doc& item : command.items()) {
    const std::string word = item.text();
    if (word.starts_with('-') && line.size() + word.size() > kWidth - 20)
      page.line(2, std::exchange(line, {}));
    line += (line.empty() ? "" : " ") + word;
  }
  page.line(2, line);
}

void show_category(TextPage& page, const Doc& entry) {
  page.line(0, fmt::format("{}: {}", entry["name"].text(), entry["summary"].text()), TextPage::Style::kBold);
  std::vector<Strings> rows = {
      {"source", entry["source"].text()},
      {"runs", fmt::format("launch {}, device {}, output {}", entry["launch"].text(), entry["device"].text(),
                           entry["output"].text())},
      {"scales", listed_words(entry["scales"]) +
                     (entry["scales"].items().size() > 1 ? " (the first is the default)" : "")},
      {"metrics", entry["metrics"].items().empty() ? "none" : listed_words(entry["metrics"])}};
  for (const char* key : {"image", "script"}) {
    if (!entry[key].is_null()) rows.push_back({key, entry[key].text()});
  }
  for (const auto& [rule, value] : entry["size"].members()) rows.push_back({rule, value.text()});
  page.table(2, rows);

  rows.clear();
  for (const Doc& option : entry["options"].items())
    rows.push_back({option["name"].text(), shown_value(option["default"]), option["description"].text()});
  if (!rows.empty()) page.heading("Options and their defaults");
  page.table(2, rows);
  show_command(page, entry["command"]);
  show_members(page, "Environment", entry["env"]);
  show_members(page, "Template variables", entry["variables"]);

  rows.clear();
  for (const Doc& override : entry["overrides"].items())
    rows.push_back({override["name"].text(), condition_in_words(override["when"])});
  if (!rows.empty()) page.heading("Overrides in order, and when they apply (-o json has what they set)");
  page.table(2, rows);
}

int show_catalog(const Arguments& arguments) {
  const Catalog catalog = load_catalog(arguments);
  check_catalog(catalog);
  TextPage page(takes_colour(STDOUT_FILENO));
  Doc shown;
  if (arguments.has("category")) {
    shown = explain_category(catalog, arguments.value("category"));
    show_category(page, shown);
  } else {
    Doc& entries = shown.add("categories", Doc::array());
    std::vector<Strings> rows;
    for (const std::string& category : catalog.categories())
      rows.push_back({category, entries.push(explain_category(catalog, category))["summary"].text()});
    page.table(0, rows);
  }
  if (wants_json(arguments)) {
    print_json(shown);
  } else {
    print_result(page.take());
  }
  return kExitPassed;
}

}  // namespace

Subcommand catalog_command() {
  return {.name = "catalog",
          .summary = "List the categories, or explain one; also checks a catalog folder",
          .parameters = {value_flag("category", "DOMAIN/VARIANT", "The category to explain"),
                         catalog_parameter(), output_parameter()},
          .run = show_catalog,
          .examples = "Examples:\n  muster catalog training/nemotron5-8b\n  muster catalog --catalog ./site"};
}

}  // namespace muster::cli
