#include "support/lab.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "support/paths.h"

namespace muster::test {
namespace {

ProcessResult run_lab_script(const std::string& name, Strings arguments) {
  arguments.insert(arguments.begin(), source_path("lab/" + name));
  return run_process({.words = std::move(arguments)}, std::chrono::minutes(4));
}

void go_without_lab(const std::string& message) {
  const char* required = std::getenv("MUSTER_REQUIRE_LABS");
  if (required != nullptr && std::string_view(required) == "1") FAIL() << message;
  GTEST_SKIP() << message;
}

}  // namespace

std::string lab(const std::string& name, const Strings& arguments) {
  const ProcessResult result = run_lab_script(name, arguments);
  EXPECT_TRUE(result.status.ok()) << "lab/" << name << " " << join(arguments, " ") << "\n"
                                  << result.output << result.errors;
  return result.output;
}

bool require_lab(const std::string& name, const std::string& needs) {
  if (run_lab_script(name, {"is-up"}).status.ok()) return true;
  go_without_lab("lab/" + name + " is not up; it needs " + needs);
  return false;
}

}  // namespace muster::test
