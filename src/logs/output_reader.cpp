#include "logs/output_reader.h"

#include "logs/format_reader.h"
#include "logs/lines/line_splitter.h"

namespace muster {
namespace {

class JobOutputReader : public OutputReader {
 public:
  JobOutputReader(OutputFormat format, std::shared_ptr<const LogProfile> profile)
      : format_(format), reader_(make_format_reader(format, log_, std::move(profile))) {}

  void feed(std::string_view chunk) override { lines_.feed(chunk); }
  void set_clock(Time now) override { reader_->set_clock(now); }
  Progress progress() const override { return reader_->progress(); }

  void restarted() override {
    lines_.flush();
    reader_->restarted();
  }

  Observation finish() override {
    lines_.flush();
    Observation observation = reader_->conclude();
    const bool measures = format_ != OutputFormat::kNone;
    // A workload with no banner has started if it printed anything but a launcher's complaint.
    if (format_ == OutputFormat::kTraining && !log_.complaints().any(FailureClass::kLaunch))
      observation.started |= log_.has_output();
    log_.report(observation, measures && observation.started);
    // Where nothing is measured, the exit status alone decides.
    for (Complaint& complaint : observation.complaints) complaint.fatal &= measures;
    return observation;
  }

 private:
  void read(Line& line) {
    line.nccl_info = log_.read_nccl_info(line);
    if (!reader_->read(line) && !line.nccl_info) log_.read_other(line);
  }

  OutputFormat format_;
  JobLog log_;
  std::unique_ptr<FormatReader> reader_;
  LineSplitter lines_{[this](Line& line) { read(line); }};
};

}  // namespace

std::unique_ptr<OutputReader> make_output_reader(OutputFormat format) {
  return make_output_reader(format, nullptr);
}

std::unique_ptr<OutputReader> make_output_reader(OutputFormat format,
                                                 std::shared_ptr<const LogProfile> profile) {
  return std::make_unique<JobOutputReader>(format, std::move(profile));
}

}  // namespace muster
