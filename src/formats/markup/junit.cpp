#include "formats/markup/junit.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "formats/markup/xml.h"

namespace muster::markup {
namespace {

using Result = TestCase::Result;

std::string seconds_in(Duration duration) { return fmt::format("{:.3f}", to_seconds(duration)); }

void set_totals(Element element, std::span<const TestSuite> suites) {
  size_t tests = 0;
  Duration took{};
  for (const TestSuite& suite : suites) {
    tests += suite.cases.size();
    took += suite.took;
  }
  const auto count = [&](Result result) {
    ptrdiff_t sum = 0;
    for (const TestSuite& suite : suites) sum += std::ranges::count(suite.cases, result, &TestCase::result);
    return std::to_string(sum);
  };
  element.set("tests", std::to_string(tests))
      .set("failures", count(Result::kFailure))
      .set("errors", count(Result::kError))
      .set("skipped", count(Result::kSkipped))
      .set("time", seconds_in(took));
}

void add_case(Element parent, const std::string& suite, const TestCase& one) {
  constexpr std::array kTags = {"", "failure", "error", "skipped"};
  const Element test =
      parent.add("testcase").set("classname", suite).set("name", one.name).set("time", seconds_in(one.took));
  if (one.result != Result::kPassed) {
    const Element verdict = test.add(kTags.at(static_cast<size_t>(one.result)));
    if (!one.type.empty()) verdict.set("type", one.type);
    verdict.set("message", one.message);
  }
  if (!one.output.empty()) test.add("system-out", one.output);
}

}  // namespace

std::string as_junit(const std::vector<TestSuite>& suites) {
  const Document tree;
  const Element all = tree.top().add("testsuites");
  set_totals(all, suites);
  for (const TestSuite& suite : suites) {
    const Element element = all.add("testsuite").set("name", suite.name);
    set_totals(element, {&suite, 1});
    element.set("timestamp", format_time(suite.started));
    const Element properties = element.add("properties");
    for (const auto& [name, value] : suite.properties)
      properties.add("property").set("name", name).set("value", value);
    for (const TestCase& one : suite.cases) add_case(element, suite.name, one);
  }
  return tree.as_xml();
}

}  // namespace muster::markup
