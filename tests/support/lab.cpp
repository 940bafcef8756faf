#include "support/lab.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>

#include "base/files.h"
#include "base/shell_words.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace muster::test {
namespace {

/// Not as a Process, which would end the daemons that the script starts.
ProcessResult run_lab_script(const std::string& name, Strings arguments) {
  const TempDir folder;
  arguments.insert(arguments.begin(), {"timeout", "--foreground", "240", source_path("lab/" + name)});
  const std::string line =
      fmt::format("{} </dev/null >{} 2>{}", shell_quote(arguments), shell_quote({folder.path("output")}),
                  shell_quote({folder.path("errors")}));
  const int status = std::system(line.c_str());
  return {.status = {.code = WIFEXITED(status) ? WEXITSTATUS(status) : 1},
          .output = read_file(folder.path("output")),
          .errors = read_file(folder.path("errors"))};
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
