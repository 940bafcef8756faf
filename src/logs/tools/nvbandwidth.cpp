#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "formats/doc/parse.h"
#include "logs/lines/scan.h"
#include "logs/metrics.h"
#include "logs/tools/tool_readers.h"

namespace muster {
namespace {

/// The tests that measure what muster's own figures do. The others give none.
constexpr auto kNvbandwidthMetrics = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"host_to_device_memcpy_ce", kHostToDevice},
     {"device_to_host_memcpy_ce", kDeviceToHost},
     {"device_to_device_memcpy_read_ce", kPeerBandwidth},
     {"device_to_device_memcpy_write_ce", kPeerBandwidth}});

constexpr std::string_view kWrongPattern = "Invalid value when checking the pattern";

class Nvbandwidth {
 public:
  static bool opens(std::string_view text, const Nvbandwidth* /*open*/) {
    return text.starts_with("nvbandwidth Version:");
  }

  /// What `--json` prints holds the same tables.
  void read_report(const Doc& report) {
    for (const Doc& test : report["testcases"].items()) {
      read(fmt::format("Running {}.", test["name"].text()));
      for (const Doc& row : test["bandwidth_matrix"].items()) {
        for (size_t gpu = 0; gpu < row.items().size(); ++gpu)
          note(gpu, parse_double(row.items()[gpu].text()));
      }
      // It lists a test once as running, and once more for each later state.
      has_result_ |= test["status"].text() == "Passed";
      unfinished_ |= test.has("error") || test["status"].text() == "Error";
      running_ = false;
    }
    unfinished_ |= report.has("error");
    wrong_data_ |= contains(report["error"].text(), kWrongPattern);
  }

  bool read(std::string_view text) {
    if (closed_) return false;
    if (text.starts_with("Running ") && text.ends_with('.') && contains(text, "_")) {
      const std::string_view test = text.substr(8, text.size() - 9);
      const auto* known =
          std::ranges::find_if(kNvbandwidthMetrics, [&](auto one) { return one.first == test; });
      metric_ = known == kNvbandwidthMetrics.end() ? "" : known->second;
      unfinished_ |= running_;
      running_ = true;
    } else if (text.starts_with("SUM ") || text.starts_with("Waiv")) {
      running_ = false;
      has_result_ |= text.starts_with("SUM ");
    } else if (text.starts_with("NOTE: The reported results")) {
      closed_ = true;
    } else if (contains(text, kWrongPattern)) {
      wrong_data_ = true;
    } else if (contains(text, "ERROR") || text.starts_with("ASSERT")) {
      // Its words may name a cause.
      unfinished_ = true;
      return false;
    } else if (running_ && !metric_.empty()) {
      read_row(split_words(text));
    }
    return true;
  }

  void judge(const std::string& host, Complaints& complaints, Observation& observation) const {
    observation.started = true;
    observation.complete &= has_result_ && !running_ && !unfinished_;
    for (const auto& [key, value] : figures_) {
      observation.figures.push_back(
          {std::string(key.first), value, {.host = host, .device = fmt::format("gpu{}", key.second)}});
    }
    if (!wrong_data_) return;
    observation.data_check = DataCheck::kFailed;
    complaints.add(
        Weight::kBadData,
        {FailureClass::kWrongData, {.host = host}, "a copy of nvbandwidth's gave wrong data", false, true});
  }

 private:
  // A GPU is a column, and its figure is the lowest there. The line that numbers the columns has no
  // fractions.
  void read_row(const std::vector<std::string_view>& words) {
    for (size_t i = 1; i < words.size() && parse_int(words[0]); ++i) {
      if (contains(words[i], ".")) note(i - 1, parse_double(words[i]));
    }
  }

  void note(size_t gpu, std::optional<double> value) {
    if (!value || metric_.empty()) return;
    double& kept = figures_.try_emplace({metric_, gpu}, *value).first->second;
    kept = std::min(kept, *value);
  }

  std::map<std::pair<std::string_view, size_t>, double> figures_;
  std::string_view metric_;
  bool running_ = false;
  bool has_result_ = false;
  bool unfinished_ = false;
  bool wrong_data_ = false;
  bool closed_ = false;
};

class NvbandwidthReader : public ToolReader<Nvbandwidth> {
 public:
  using ToolReader::ToolReader;

  void read_object(const JsonCollector::Object& object) override {
    if (!contains(object.text, "\"nvbandwidth\"")) return;
    Nvbandwidth output;
    try {
      const Doc report = parse_json(object.text, "nvbandwidth's report");
      if (!report["nvbandwidth"].is_object()) return;
      output.read_report(report["nvbandwidth"]);
    } catch (const InvalidInput& error) {
      complaints().add_warning(FailureClass::kConfiguration, {.host = object.host}, error.what());
    }
    judge(output, object.host);
  }
};

}  // namespace

std::unique_ptr<FormatReader> make_nvbandwidth_reader(JobLog& log) {
  return std::make_unique<NvbandwidthReader>(log);
}

}  // namespace muster
