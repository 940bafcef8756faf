#pragma once

#include <string>
#include <string_view>

#include "doc/fields.h"
#include "doc/write.h"
#include "measure/output_reader.h"

namespace muster::test {

inline const std::string kBanner =
    "# nThread 1 nGpus 1 minBytes 1024 maxBytes 4096 step: 2(factor) warmup iters: 1 iters: 20 validation: "
    "1\n"
    "#  Rank  0 Group  0 Pid 11 on node1 device  0 [0000:18:00] NVIDIA H100\n"
    "#  Rank  1 Group  0 Pid 12 on node1 device  1 [0000:2a:00] NVIDIA H100\n"
    "#  Rank  2 Group  0 Pid 11 on node2 device  0 [0000:18:00] NVIDIA H100\n"
    "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n";
inline const std::string kRows =
    "    1024   256  float  sum  -1  10.0  10.00  15.00  0  10.0  11.00  16.50  0\n"
    "    2048   512  float  sum  -1  10.0  40.00  60.00  0  10.0  66.00  99.00  0\n"
    "    4096  1024  float  sum  -1  10.0  30.00  45.00  0  10.0  31.00  46.50  0\n";
inline const std::string kFooter = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 47.0\n#\n";
inline const std::string kCleanRun = kBanner + kRows + kFooter;

inline Observation observe(OutputFormat format, std::string_view output) {
  const auto reader = make_output_reader(format);
  reader->feed(output);
  return reader->finish();
}

inline std::string as_json(const Observation& observation) { return to_json(to_doc(observation)); }

/// -1 if it was not measured.
inline double figure(const Observation& observation, std::string_view metric) {
  for (const Figure& found : observation.figures) {
    if (found.metric == metric) return found.value;
  }
  return -1;
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// `text` ends with a line feed.
inline std::string prefixed(const std::string& prefix, const std::string& text) {
  return prefix + replaced(text.substr(0, text.size() - 1), "\n", "\n" + prefix) + "\n";
}

}  // namespace muster::test
