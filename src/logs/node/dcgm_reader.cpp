#include "logs/node/dcgm_reader.h"

#include <algorithm>

#include "base/error.h"
#include "formats/doc/parse.h"

namespace muster {
namespace {

// dcgmi prints these as plain text, also when asked for JSON.
bool is_dcgmi_error(std::string_view text) {
  constexpr auto kSigns = std::to_array<std::string_view>(
      {"connection to the specified host", "host engine", "complete diagnostic",
       "Diagnostic could not be run", "Diagnostic can only be performed"});
  return text.starts_with("Error: ") &&
         std::ranges::any_of(kSigns, [&](auto sign) { return contains(text, sign); });
}

}  // namespace

DcgmReader::DcgmReader(JobLog& log, JsonCollector::Sink other_objects)
    : FormatReader(log),
      other_objects_(std::move(other_objects)),
      objects_([this](const JsonCollector::Object& object) { read_object(object); }) {}

bool DcgmReader::read(const Line& line) {
  if (line.nccl_info) return false;
  if (objects_.read(line) || read_table(line)) return true;
  if (!is_dcgmi_error(trim(line.text))) return false;
  complain_of_dcgm_error(line.text, std::string(line.host), complaints());
  observation_.started = true;
  observation_.complete = false;
  return true;
}

bool DcgmReader::read_table(const Line& line) {
  const std::string_view text = trim(line.text);
  if (DcgmTable::is_heading(text)) {
    if (tables_.contains(line.source)) judge_table(line.source);
    if (tables_.size() >= kMaxReportSources) judge_table(tables_.begin()->first);
    tables_[line.source].second = line.host;
  }
  const auto open = tables_.find(line.source);
  if (open == tables_.end() || !open->second.first.read(text)) return false;
  if (open->second.first.closed()) judge_table(line.source);
  return true;
}

void DcgmReader::judge_table(uint64_t source) {
  const auto [table, host] = std::move(tables_.extract(source).mapped());
  observation_.started = true;
  observation_.complete &= table.closed();
  // A failure whose reason has been cut off might have been a setting's.
  if (table.closed())
    observation_.complete &=
        judge_dcgm_report(table.report(), host, complaints(), counts_, observation_.facts);
}

void DcgmReader::read_object(const JsonCollector::Object& object) {
  if (!contains(object.text, "\"DCGM Diagnostic\"") && !contains(object.text, "\"DCGM GPU Diagnostic\"")) {
    if (other_objects_) other_objects_(object);
    return;
  }
  observation_.started = true;
  std::string problem = "DCGM's report is cut off, or larger than 64 MiB";
  try {
    if (object.whole) {
      const Doc report = parse_json(object.text, "DCGM's report");
      observation_.complete &=
          judge_dcgm_report(report, object.host, complaints(), counts_, observation_.facts);
      return;
    }
  } catch (const InvalidInput& error) {
    problem = error.what();
  }
  observation_.complete = false;
  complaints().add_warning(FailureClass::kConfiguration, {.host = object.host}, problem);
}

Observation DcgmReader::conclude() {
  objects_.finish();
  while (!tables_.empty()) judge_table(tables_.begin()->first);
  observation_.complete &= observation_.started;
  return observation_;
}

}  // namespace muster
