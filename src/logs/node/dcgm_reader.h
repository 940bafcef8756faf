#pragma once

#include "logs/format_reader.h"
#include "logs/lines/json_collector.h"
#include "logs/node/dcgm_report.h"
#include "logs/node/dcgm_table.h"

namespace muster {

/// Reads the output of `dcgmi diag`, as JSON or a table. It is complete when each report in it is whole and
/// its tests ran.
class DcgmReader : public FormatReader {
 public:
  /// JSON objects that are no DCGM report go to `other_objects`, if that is set.
  explicit DcgmReader(JobLog& log, JsonCollector::Sink other_objects = nullptr);

  bool read(const Line& line) override;
  Observation conclude() override;
  const DcgmCounts& counts() const { return counts_; }

 private:
  void read_object(const JsonCollector::Object& object) override;
  bool read_table(const Line& line);
  void judge_table(uint64_t source);

  /// By source, each with its host.
  std::map<uint64_t, std::pair<DcgmTable, std::string>> tables_;
  JsonCollector::Sink other_objects_;
  JsonCollector objects_;
  Observation observation_{.complete = true};
  DcgmCounts counts_;
};

}  // namespace muster
