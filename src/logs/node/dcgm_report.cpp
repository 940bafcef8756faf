#include "logs/node/dcgm_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "logs/crash_rules.h"
#include "logs/lines/scan.h"
#include "logs/node/dcgm_errors.h"

namespace muster {
namespace {

// Tools that store a report and write it out again may turn 29 into 29.0 or "29".
int64_t code_in(const Doc& value) {
  return static_cast<int64_t>(std::clamp(parse_double(value.text()).value_or(0), 0.0, 1e9));
}

std::vector<DcgmWarning> warnings_of(const Doc& result) {
  std::vector<DcgmWarning> warnings;
  const auto add = [&](const Doc& item) {
    DcgmWarning warning{item.text() + item["warning"].text() + item["warnings"].text(),
                        code_in(item["error_id"]), code_in(item["error_category"])};
    if (!warning.text.empty() || warning.id != 0) warnings.push_back(std::move(warning));
  };
  add(result["warnings"]);
  for (const Doc& item : result["warnings"].items()) add(item);
  return warnings;
}

std::string device_of(const Doc& result, std::string_view message) {
  if (result.has("entity_id")) {
    const std::string group = to_lower(result["entity_group"].text());
    return (group.empty() ? "gpu" : group) + result["entity_id"].text();
  }
  const std::string id = result["gpu_id"].text() + result["gpu_ids"].text();
  if (parse_int(id)) return "gpu" + id;
  // The result is for several GPUs, or the node.
  std::string_view rest = scan::after(message, "GPU ");
  const std::string_view named = scan::take_digits(rest);
  return named.empty() ? "" : "gpu" + std::string(named);
}

struct DcgmJudge {
  const std::string& host;
  Complaints& complaints;
  DcgmCounts& counts;
  bool any_ran = false;
  bool hardware_listed = false;
  bool hardware_ran = false;
  bool any_failed = false;
  bool stopped = false;
  /// Of the test being read: whether it gives any reason, and those that have been reported.
  bool has_reason = false;
  std::set<std::string> reported;

  void complain(const Doc& result, const std::string& test, const std::string& status) {
    std::vector<DcgmWarning> warnings = warnings_of(result);
    // DCGM 4 marks every GPU for one GPU's warning, or for a setting.
    if (warnings.empty() && !has_reason && (status == "fail" || status == "warn")) warnings.emplace_back();
    for (const DcgmWarning& warning : warnings) {
      const bool of_one_part = result.has("entity_id") || result.has("gpu_id") || result.has("gpu_ids");
      if (!reported.insert(status + warning.text).second && !of_one_part) continue;
      const FailureClass failure_class =
          status == "skip" ? FailureClass::kConfiguration : class_of(warning, test);
      Site site{.host = host, .device = device_of(result, warning.text)};
      std::string message =
          fmt::format("DCGM test {} ({}): {}", test, status,
                      warning.text.empty() && warning.id == 0 ? "no reason was given" : warning.text);
      if (status != "fail") {
        complaints.add_warning(failure_class, std::move(site), std::move(message));
      } else if (failure_class == FailureClass::kGpu) {
        complaints.add_fault(failure_class, std::move(site), std::move(message));
      } else {
        complaints.add_obstacle(failure_class, std::move(site), std::move(message));
      }
    }
  }

  // True if the test ran.
  bool read_result(const Doc& result, const std::string& test) {
    const std::string status = to_lower(result["status"].text());
    complain(result, test, status);
    if (status == "skip" || status == "not run" || status == "not_run") {
      ++counts.skipped;
      return false;
    }
    if (status != "pass" && status != "fail" && status != "warn") {
      stop(fmt::format("DCGM test {} has the unknown status '{}'", test, status));
      return false;
    }
    ++(status == "pass" ? counts.passed : status == "fail" ? counts.failed : counts.warned);
    any_failed |= status == "fail";
    return true;
  }

  void read_test(const Doc& test, bool is_hardware) {
    const std::string name = test["name"].text();
    const int failed_before = counts.failed;
    const Doc& summary = test["test_summary"];
    const auto explains = [](const Doc& result) {
      return to_lower(result["status"].text()) == "fail" && !warnings_of(result).empty();
    };
    has_reason = explains(summary) || std::ranges::any_of(test["results"].items(), explains);
    reported.clear();
    bool ran = false;
    for (const Doc& result : test["results"].items()) {
      if (result.is_object()) ran |= read_result(result, name);
    }
    // An error that belongs to no GPU shows only in the summary.
    const std::string status = to_lower(summary["status"].text());
    if (status == "fail" && counts.failed == failed_before) {
      ran |= read_result(summary, name);
    } else if (summary.has("warnings")) {
      complain(summary, name, status);
    }
    any_ran |= ran;
    hardware_listed |= is_hardware;
    hardware_ran |= is_hardware && ran;
  }

  void read_run(const Doc& run) {
    const Doc& root = run.has("DCGM Diagnostic") ? run["DCGM Diagnostic"] : run["DCGM GPU Diagnostic"];
    for (const Doc* holder : {&root, &run}) {
      if (!holder->has("runtime_error")) continue;
      complain_of_dcgm_error((*holder)["runtime_error"].text(), host, complaints);
      stopped = true;
    }
    for (const Doc& category : (root.is_array() ? root : root["test_categories"]).items()) {
      for (const Doc& test : category["tests"].items()) {
        if (test.is_object())
          read_test(test, category["category"].text() != "Deployment" && test["name"].text() != "software");
      }
    }
  }

  void stop(std::string message) {
    complaints.add_obstacle(FailureClass::kConfiguration, {.host = host}, std::move(message));
    stopped = true;
  }
};

void read_dcgm_facts(const Doc& run, std::map<std::string, std::string>& facts) {
  for (const Doc* holder : {&run, &run["metadata"], &run["DCGM GPU Diagnostic"], &run["DCGM Diagnostic"]}) {
    if (holder->has("version")) facts["dcgm"] = (*holder)["version"].text();
    if (holder->has("Driver Version Detected")) facts["driver"] = (*holder)["Driver Version Detected"].text();
  }
}

}  // namespace

void complain_of_dcgm_error(std::string_view message, const std::string& host, Complaints& complaints) {
  const std::string lower = to_lower(message);
  const CrashRule* rule = find_crash_rule(message);
  if (rule != nullptr && rule->failure_class == FailureClass::kGpu && rule->weight == Weight::kHardware)
    return complaints.add_fault(FailureClass::kGpu, {.host = host}, std::string(trim(message)));
  const bool busy =
      contains(lower, "already running") || contains(lower, "in use") || contains(lower, "paused");
  complaints.add_obstacle(busy ? FailureClass::kBusy : FailureClass::kConfiguration, {.host = host},
                          fmt::format("DCGM could not run: {}", trim(message)));
}

bool judge_dcgm_report(const Doc& report, const std::string& host, Complaints& complaints, DcgmCounts& counts,
                       std::map<std::string, std::string>& facts) {
  DcgmJudge judge{host, complaints, counts};
  judge.read_run(report);
  read_dcgm_facts(report, facts);
  for (const Doc& iteration : report["iterations"].items()) {
    judge.read_run(iteration);
    read_dcgm_facts(iteration, facts);
  }
  if (judge.stopped || judge.any_failed) return !judge.stopped;
  if (to_lower(report["Overall Result"].text()) == "fail") {
    complain_of_dcgm_error(report["warning"].text() + " (its overall result is Fail, though no test failed)",
                           host, complaints);
    return false;
  }
  if (!judge.any_ran) {
    judge.stop("DCGM ran no test");
  } else if (judge.hardware_listed && !judge.hardware_ran) {
    judge.stop("DCGM skipped every test of the hardware");
  }
  return !judge.stopped;
}

}  // namespace muster
