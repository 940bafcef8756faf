// The forms in which each phase is a test.

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "base/version.h"
#include "conformance/evidence/evidence.h"
#include "doc/fields.h"

namespace muster::conformance {
namespace {

constexpr const char* kSuite = "gang_scheduling";

int64_t count_phases(const Record& record, const std::optional<Outcome>& outcome) {
  return std::ranges::count(record.phases, outcome, &Phase::outcome);
}

Doc all_facts(const Record& record) {
  Doc facts = Doc::object({{"backend", record.backend},
                           {"scheduler", record.scheduler},
                           {"window", format_duration(record.window)}});
  for (const auto& [name, value] : record.environment.members()) facts.add(name, value.text());
  return facts;
}

/// Go has no third verdict, and a test that could not be made has not passed.
std::string_view go_word(const std::optional<Outcome>& outcome) {
  return !outcome ? "SKIP" : outcome == Outcome::kPassed ? "PASS" : "FAIL";
}

void set_attribute(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

void set_totals(pugi::xml_node node, const Record& record) {
  set_attribute(node, "tests", std::to_string(record.phases.size()));
  set_attribute(node, "failures", std::to_string(count_phases(record, Outcome::kFailed)));
  set_attribute(node, "errors", std::to_string(count_phases(record, Outcome::kCouldNotTest)));
  set_attribute(node, "skipped", std::to_string(count_phases(record, std::nullopt)));
  set_attribute(node, "time", fmt::format("{:.3f}", to_seconds(record.ended - record.started)));
}

}  // namespace

std::string as_e2e_log(const Record& record) {
  const Ruling ruling = ruling_of(record);
  std::string log = "=== RUN   TestGangScheduling\n";
  const Doc facts = all_facts(record);
  for (const auto& [name, value] : facts.members())
    log += fmt::format("    {}: {}\n", name, printable(value.text()));
  std::string verdicts;
  for (const Phase& phase : record.phases) {
    log += fmt::format("=== RUN   TestGangScheduling/{}\n", name_of(phase.stage));
    for (const std::string& line : evidence_lines(phase)) log += "    | " + line + "\n";
    verdicts += fmt::format("    --- {}: TestGangScheduling/{} ({:.2f}s)\n", go_word(phase.outcome),
                            name_of(phase.stage), to_seconds(phase.took));
  }
  return fmt::format("{0}--- {1}: TestGangScheduling ({2:.2f}s)\n{3}{1}\n", log, go_word(ruling.outcome),
                     to_seconds(record.ended - record.started), verdicts);
}

Doc as_ctrf(const Record& record) {
  Doc tests = Doc::array();
  for (const Phase& phase : record.phases) {
    const char* status = !phase.outcome                      ? "skipped"
                         : phase.outcome == Outcome::kPassed ? "passed"
                         : phase.outcome == Outcome::kFailed ? "failed"
                                                             : "other";
    tests.push(Doc::object({{"name", name_of(phase.stage)},
                            {"status", status},
                            {"rawStatus", verdict_word(phase.outcome)},
                            {"duration", phase.took.count()},
                            {"suite", Doc::array({kSuite})},
                            {"message", phase.message},
                            {"stdout", to_doc(evidence_lines(phase))}}));
  }
  const Doc summary = Doc::object({{"tests", record.phases.size()},
                                   {"passed", count_phases(record, Outcome::kPassed)},
                                   {"failed", count_phases(record, Outcome::kFailed)},
                                   {"skipped", count_phases(record, std::nullopt)},
                                   {"pending", 0},
                                   {"other", count_phases(record, Outcome::kCouldNotTest)},
                                   {"start", to_doc(record.started)},
                                   {"stop", to_doc(record.ended)}});
  return Doc::object(
      {{"reportFormat", "CTRF"},
       {"specVersion", "0.0.1"},
       {"timestamp", format_time(record.ended)},
       {"generatedBy", "muster"},
       {"results", Doc::object({{"tool", Doc::object({{"name", "muster"}, {"version", version()}})},
                                {"summary", summary},
                                {"tests", std::move(tests)},
                                {"environment", Doc::object({{"extra", all_facts(record)}})}})}});
}

std::string as_junit(const Record& record) {
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  set_totals(suites, record);
  pugi::xml_node suite = suites.append_child("testsuite");
  set_attribute(suite, "name", kSuite);
  set_totals(suite, record);
  set_attribute(suite, "timestamp", format_time(record.started));
  pugi::xml_node properties = suite.append_child("properties");
  const Doc facts = all_facts(record);
  for (const auto& [name, value] : facts.members()) {
    const pugi::xml_node property = properties.append_child("property");
    set_attribute(property, "name", name);
    set_attribute(property, "value", value.text());
  }
  for (const Phase& phase : record.phases) {
    pugi::xml_node test = suite.append_child("testcase");
    set_attribute(test, "classname", kSuite);
    set_attribute(test, "name", name_of(phase.stage));
    set_attribute(test, "time", fmt::format("{:.3f}", to_seconds(phase.took)));
    if (!phase.outcome) {
      set_attribute(test.append_child("skipped"), "message", "an earlier phase did not pass");
      continue;
    }
    if (phase.outcome != Outcome::kPassed) {
      const pugi::xml_node verdict =
          test.append_child(phase.outcome == Outcome::kFailed ? "failure" : "error");
      set_attribute(verdict, "type", name_of(phase.reason));
      set_attribute(verdict, "message", phase.message);
    }
    test.append_child("system-out").text() = join(evidence_lines(phase), "\n").c_str();
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace muster::conformance
