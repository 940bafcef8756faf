#include "logs/lines/scan.h"
#include "logs/metrics.h"
#include "logs/tools/tool_readers.h"

namespace muster {
namespace {

class Perftest {
 public:
  static bool opens(std::string_view text, const Perftest* open) {
    return text.ends_with(" BW Test") || (is_header(text) && (open == nullptr || open->to_gbps_ > 0));
  }

  bool read(std::string_view text) {
    if (text.ends_with(" BW Test")) {
      directions_ = contains(text, "Bidirectional") ? 2 : 1;
    } else if (is_header(text)) {
      // Its megabytes are 2^20 bytes.
      to_gbps_ = contains(text, "Gb/sec") ? 0.125 : 1.048576e-3;
    } else if (text.starts_with("Dual-port")) {
      device_ = key_and_value(scan::after(text, "Device")).second.substr(0, 100);
    } else if (contains(text, "Completion with error") || text.starts_with("Failed to complete run_iter")) {
      error_ = text;
    } else if (text.starts_with("-----")) {
      closed_ = gbps_.has_value();
    } else {
      return read_row(text);
    }
    return true;
  }

  void judge(const std::string& host, Complaints& complaints, Observation& observation) const {
    const Site site{.host = host, .device = device_};
    observation.started = true;
    observation.complete &= closed_ && error_.empty();
    if (gbps_) observation.figures.push_back({std::string(kRailBandwidth), *gbps_, site});
    if (!error_.empty())
      complaints.add(Weight::kSymptom, {FailureClass::kSymptom, site, error_, false, true});
  }

 private:
  static bool is_header(std::string_view text) {
    return text.starts_with("#bytes") && contains(text, "BW average[");
  }

  // Sizes ascend, so the last row is that of the largest.
  bool read_row(std::string_view text) {
    if (to_gbps_ == 0 || closed_) return to_gbps_ == 0 && contains(text, ": ");
    const std::vector<std::string_view> words = split_words(text);
    const auto average = words.size() >= 5 && parse_int(words[0]) ? parse_double(words[3]) : std::nullopt;
    if (average) gbps_ = *average * to_gbps_ / directions_;
    return average.has_value();
  }

  std::string device_;
  std::string error_;
  double to_gbps_ = 0;
  int directions_ = 1;
  std::optional<double> gbps_;
  bool closed_ = false;
};

}  // namespace

std::unique_ptr<FormatReader> make_perftest_reader(JobLog& log) {
  return std::make_unique<ToolReader<Perftest>>(log);
}

}  // namespace muster
