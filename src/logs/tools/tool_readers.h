#pragma once

#include <map>
#include <memory>

#include "base/text.h"
#include "logs/format_reader.h"
#include "logs/lines/json_collector.h"

// Readers of the small tools that operators run by hand.

namespace muster {

/// Follows one output for each source in a log. An `Output` has:
///   static bool opens(text, const Output* open): whether the line begins one; `open` may be null.
///   bool read(text): false if the line is no part of it.
///   void judge(host, Complaints&, Observation&): sets `started` if it held anything, and clears `complete`.
template <class Output>
class ToolReader : public FormatReader {
 public:
  using FormatReader::FormatReader;

  bool read(const Line& line) override {
    const std::string_view text = trim(line.text).substr(0, kLongestLine);
    if (line.nccl_info || text.empty()) return false;
    auto open = open_.find(line.source);
    if (Output::opens(text, open == open_.end() ? nullptr : &open->second.first)) {
      if (open != open_.end()) close(open);
      if (open_.size() >= kMaxReportSources) close(open_.begin());
      open = open_.try_emplace(line.source, Output(), line.host).first;
    }
    return open != open_.end() && open->second.first.read(text);
  }

  Observation conclude() override {
    while (!open_.empty()) close(open_.begin());
    observation_.complete &= observation_.started;
    return observation_;
  }

 protected:
  void judge(Output& output, const std::string& host) {
    constexpr size_t kMaxFigures = size_t{1} << 20;
    output.judge(host, complaints(), observation_);
    if (observation_.figures.size() > kMaxFigures) {
      observation_.figures.resize(kMaxFigures);
      observation_.complete = false;
    }
  }

 private:
  static constexpr size_t kLongestLine = 4096;
  using Outputs = std::map<uint64_t, std::pair<Output, std::string>>;

  void close(typename Outputs::iterator open) {
    judge(open->second.first, open->second.second);
    open_.erase(open);
  }

  Outputs open_;
  Observation observation_{.complete = true};
};

/// `nvidia-smi nvlink -s`. It adds the fact activeNvlinks.
std::unique_ptr<FormatReader> make_nvlink_reader(JobLog& log);
/// `nvidia-smi topo -m`
std::unique_ptr<FormatReader> make_topo_reader(JobLog& log);
std::unique_ptr<FormatReader> make_ibstat_reader(JobLog& log);
std::unique_ptr<FormatReader> make_mlxlink_reader(JobLog& log);
/// ib_write_bw, ib_read_bw and ib_send_bw.
std::unique_ptr<FormatReader> make_perftest_reader(JobLog& log);
std::unique_ptr<FormatReader> make_nvbandwidth_reader(JobLog& log);

/// The key and value of "key : value", trimmed. Both are empty if there is no colon.
inline std::pair<std::string_view, std::string_view> key_and_value(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {};
  return {trim(text.substr(0, colon)), trim(text.substr(colon + 1))};
}

}  // namespace muster
