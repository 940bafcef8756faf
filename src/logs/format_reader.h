#pragma once

#include "logs/job_log.h"
#include "logs/lines/json_collector.h"
#include "logs/output_reader.h"

namespace muster {

/// Reads one format out of a log's lines. Its complaints go to the JobLog, which must outlive it.
class FormatReader {
 public:
  explicit FormatReader(JobLog& log) : log_(log) {}
  FormatReader(const FormatReader&) = delete;
  FormatReader& operator=(const FormatReader&) = delete;
  virtual ~FormatReader() = default;

  /// True if the line is dealt with, and is not to be searched for signs of a crash.
  virtual bool read(const Line& line) = 0;
  /// A JSON object that another reader picked out of the log.
  virtual void read_object(const JsonCollector::Object& /*object*/) {}
  /// Called once. It leaves the complaints and transports to the JobLog.
  virtual Observation conclude() = 0;

  /// As in OutputReader.
  virtual void set_clock(Time /*now*/) {}
  virtual void restarted() {}
  virtual Progress progress() const { return {}; }

 protected:
  JobLog& log() const { return log_; }
  Complaints& complaints() const { return log_.complaints(); }

 private:
  JobLog& log_;
};

std::unique_ptr<FormatReader> make_format_reader(OutputFormat format, JobLog& log,
                                                 std::shared_ptr<const LogProfile> profile);

}  // namespace muster
