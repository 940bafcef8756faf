#include "logs/node/dcgm_table.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "logs/lines/scan.h"

namespace muster {
namespace {

/// dcgmi breaks a message after this many bytes, also inside a word.
constexpr size_t kDcgmCellBytes = 45;
constexpr size_t kMaxDcgmRows = 5000;

}  // namespace

bool DcgmTable::is_heading(std::string_view text) {
  return text.starts_with("| Diagnostic ") && contains(text, "| Result");
}

bool DcgmTable::read(std::string_view text) {
  text = text.substr(0, 200);
  if (text.starts_with("+=") || is_heading(text)) return true;
  if (text.starts_with("+-") || text.starts_with("|-")) {
    scan::take_while(text, [](char c) { return !scan::is_letter(c); });
    category_ = scan::take_while(text, scan::is_letter);
    closed_ = category_.empty() && !tests_.empty() && rows_ <= kMaxDcgmRows;
    return true;
  }
  const size_t middle = text.find('|', 1);
  if (!text.starts_with("| ") || middle == scan::kNowhere) return false;
  // A row that is cut short may lack the GPU that it is about.
  if (middle + 3 < text.size() && text.ends_with('|') && ++rows_ <= kMaxDcgmRows)
    read_row(trim(text.substr(1, middle - 1)), text.substr(middle + 2, text.size() - middle - 3));
  return true;
}

void DcgmTable::read_row(std::string_view name, std::string_view cell) {
  static const RE2 heading(R"((Warning|Error|Info)(?:: ([A-Za-z_]+)(\d+))?)", RE2::Latin1);
  std::string kind;
  Result warning;
  if (category_ == "Metadata") {
    metadata_.set(name == "DCGM Version" ? "version" : name, std::string(trim(cell)));
  } else if (RE2::FullMatch(name, heading, &kind, &warning.group, &warning.id)) {
    in_warning_ = kind != "Info" && !tests_.empty();
    if (in_warning_) tests_.back().warnings.push_back(std::move(warning));
  } else if (!name.empty()) {
    tests_.push_back({category_, std::string(name)});
    if (!read_status(cell)) tests_.back().statuses.push_back({.text = std::string(trim(cell))});
    in_warning_ = false;
  } else if (!tests_.empty() && read_status(cell)) {
    in_warning_ = false;
  }
  if (in_warning_) tests_.back().warnings.back().text += cell.substr(0, kDcgmCellBytes);
}

bool DcgmTable::read_status(std::string_view cell) {
  static const RE2 status(
      R"((?:([A-Za-z_]+)(\d+): )?(Pass|Fail|Warn|Skip|Not Run)(?: - (?:All|GPUs?: ([\d, ]+)))?)",
      RE2::Latin1);
  Result result;
  std::string gpus;
  if (!RE2::FullMatch(trim(cell), status, &result.group, &result.id, &result.text, &gpus)) return false;
  std::vector<Result>& statuses = tests_.back().statuses;
  if (gpus.empty()) statuses.push_back(result);
  for (const std::string_view gpu : split(gpus, ',')) {
    if (!trim(gpu).empty()) statuses.push_back({"GPU", std::string(trim(gpu)), result.text});
  }
  return true;
}

Doc DcgmTable::to_json_form(const Test& test) {
  const auto failed_gpus = std::ranges::count_if(
      test.statuses, [](const Result& one) { return one.text == "Fail" && !one.id.empty(); });
  const auto entry = [&](const Result& status, const auto& is_its_own) {
    Doc doc = Doc::object({{"status", status.text}});
    Doc warnings = Doc::array();
    for (const Result& warning : test.warnings) {
      if (is_its_own(warning)) warnings.push(std::string(trim(warning.text)));
    }
    if (!warnings.items().empty()) doc.add("warnings", std::move(warnings));
    if (status.id.empty()) return doc;
    doc.add("entity_group", status.group);
    doc.add("entity_id", status.id);
    return doc;
  };
  Doc results = Doc::array();
  Result overall = {.text = test.statuses[0].text};
  for (const Result& status : test.statuses) {
    if (status.text == "Fail") overall.text = status.text;
    if (status.id.empty() && test.statuses.size() > 1) continue;
    // Before version 4 a warning follows all the results.
    const bool takes_all = status.id.empty() || (status.text == "Fail" && failed_gpus == 1);
    results.push(entry(status, [&](const Result& warning) {
      return warning.id.empty() ? takes_all : warning.id == status.id && warning.group == status.group;
    }));
  }
  return Doc::object({{"name", test.name},
                      {"results", std::move(results)},
                      {"test_summary", entry(overall, [](const Result& /*warning*/) { return true; })}});
}

Doc DcgmTable::report() const {
  Doc categories = Doc::array();
  for (const Test& test : tests_)
    categories.push(Doc::object({{"category", test.category}, {"tests", Doc::array({to_json_form(test)})}}));
  return Doc::object({{"DCGM Diagnostic", Doc::object({{"test_categories", std::move(categories)}})},
                      {"metadata", metadata_}});
}

}  // namespace muster
