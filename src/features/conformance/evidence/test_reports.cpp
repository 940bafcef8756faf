// The forms in which each phase is a test.

#include <fmt/core.h>

#include <algorithm>

#include "base/version.h"
#include "features/conformance/evidence/evidence.h"
#include "formats/doc/fields.h"
#include "formats/markup/junit.h"

namespace muster::conformance {
namespace {

constexpr const char* kSuite = "gang_scheduling";

int64_t count_phases(const CheckRecord& record, const std::optional<Outcome>& outcome) {
  return std::ranges::count(record.phases, outcome, &Phase::outcome);
}

Doc all_facts(const CheckRecord& record) {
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

}  // namespace

std::string as_e2e_log(const CheckRecord& record) {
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

Doc as_ctrf(const CheckRecord& record) {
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

std::string as_junit(const CheckRecord& record) {
  using Result = markup::TestCase::Result;
  markup::TestSuite suite{.name = kSuite, .started = record.started, .took = record.ended - record.started};
  const Doc facts = all_facts(record);
  for (const auto& [name, value] : facts.members()) suite.properties.emplace_back(name, value.text());
  for (const Phase& phase : record.phases) {
    markup::TestCase& test =
        suite.cases.emplace_back(markup::TestCase{.name = std::string(name_of(phase.stage)),
                                                  .result = Result::kSkipped,
                                                  .message = "an earlier phase did not pass",
                                                  .took = phase.took});
    if (!phase.outcome) continue;
    test.result = phase.outcome == Outcome::kPassed   ? Result::kPassed
                  : phase.outcome == Outcome::kFailed ? Result::kFailure
                                                      : Result::kError;
    test.type = name_of(phase.reason);
    test.message = phase.message;
    test.output = join(evidence_lines(phase), "\n");
  }
  return markup::as_junit({suite});
}

}  // namespace muster::conformance
