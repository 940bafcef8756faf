#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/units.h"

namespace muster::markup {

struct TestCase {
  /// An error is a test that could not be made, which no CI system takes for a pass.
  enum class Result { kPassed, kFailure, kError, kSkipped };
  std::string name;
  Result result = Result::kPassed;
  std::string type;
  std::string message;
  std::string output;
  Duration took{};
};

struct TestSuite {
  std::string name;
  Time started;
  Duration took{};
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<TestCase> cases;
};

std::string as_junit(const std::vector<TestSuite>& suites);

}  // namespace muster::markup
