#include "logs/nccl/json.h"

#include <algorithm>

#include "base/error.h"
#include "formats/doc/parse.h"

namespace muster {
namespace {

// Also from a string, as some tools write numbers.
double number_in(const Doc& value, double otherwise) {
  return value.is_string() ? parse_double(value.text()).value_or(otherwise) : value.number(otherwise);
}

void read_json_row(const Doc& result, NcclRun& run) {
  const double size = number_in(result["size"], -1);
  NcclRow row{.size_bytes = static_cast<uint64_t>(std::clamp(size, 0.0, 1e18))};
  for (const std::string_view placement : {"out_of_place", "in_place"}) {
    const Doc& wrong = result[placement]["nwrong"];
    row.checked |= !wrong.is_null();
    // NaN is written as a string.
    if (!wrong.is_null() && number_in(wrong, 1) != 0) row.wrong += std::clamp(number_in(wrong, 1), 1.0, 1e30);
  }
  const Doc& measures = result["out_of_place"];
  row.time_us = measures["time"].number(measures["cpu_time"].number());
  row.alg_bandwidth_gbps = number_in(measures["alg_bw"], -1);
  row.bus_bandwidth_gbps = number_in(measures["bus_bw"], -1);
  const auto [least, most] = std::minmax(row.alg_bandwidth_gbps, row.bus_bandwidth_gbps);
  if (size >= 0 && least >= 0 && most < 1e30) return run.add(row);
  ++run.unreadable_rows;
  row.checked = false;
  run.add_check(row);
}

bool says_not_okay(const Doc& summary) { return summary["okay"].text() == "false"; }

}  // namespace

std::optional<NcclRun> read_nccl_json(const JsonCollector::Object& object) {
  const auto has_key = [&](std::string_view key) { return contains(object.text, key); };
  if (!has_key("\"bus_bw\"") && !(has_key("\"start_time\"") && has_key("\"args\"") && has_key("\"env\"")))
    return {};
  NcclRun run{.host = object.host, .keep_rows = true};
  Doc report;
  try {
    if (object.whole) report = parse_json(object.text, "");
  } catch (const InvalidInput&) {
    return run;
  }
  if (object.whole && !report.has("results") && !report.has("nccl_version")) return {};
  if (!report["args"].items().empty()) {
    const std::string path = report["args"].items()[0].text();
    run.program = path.substr(path.rfind('/') + 1, 100);
  }
  for (const Doc& device : report["config"]["devices"].items()) {
    ++run.ranks;
    run.add_host(device["hostname"].text());
  }
  for (const Doc& result : report["results"].items()) read_json_row(result, run);
  if (const Doc& bounds = report["out_of_bounds"]; bounds.has("count"))
    run.out_of_bounds = number_in(bounds["count"], 1) != 0 || says_not_okay(bounds);
  // Misspelt before version 2.17.9.
  for (const std::string word : {"bandwidth", "bandwidith"}) {
    const Doc& average = report["average_bus_" + word];
    if (!average.has(word)) continue;
    run.average_bus_bandwidth_gbps = average[word].number();
    run.too_slow = says_not_okay(average);
  }
  return run;
}

}  // namespace muster
