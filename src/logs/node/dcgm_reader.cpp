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
  if (objects_.read(line)) return true;
  if (!is_dcgmi_error(trim(line.text))) return false;
  complain_of_dcgm_error(line.text, std::string(line.host), complaints());
  observation_.started = true;
  observation_.complete = false;
  return true;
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
  observation_.complete &= observation_.started;
  return observation_;
}

}  // namespace muster
