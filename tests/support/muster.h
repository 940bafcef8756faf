#pragma once

#include <gmock/gmock.h>

#include <optional>

#include "base/process.h"
#include "formats/doc/doc.h"
#include "support/paths.h"
#include "support/temp_dir.h"
#include "support/waiting.h"

namespace muster::test {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Ended {
  int status = -1;
  std::string output;
  std::string errors;

  Doc json() const;
  /// From a JSON report: "name reason" of each entry of findings or untested, with the device between if any.
  Strings named(const char* list) const;
};

struct Sighting {
  pid_t pid;
  std::string command_line;
};

/// Runs the built program with a state folder of the test's own.
class MusterTest : public testing::Test {
 protected:
  /// Checks that the test left no process behind.
  void TearDown() override;

  Ended muster(const Strings& arguments, const std::string& input = "");
  /// With -o json.
  Ended certify(Strings arguments);

  /// Starts muster with -o json, and returns its process id.
  pid_t start(Strings arguments);
  Ended finish();

  /// The test's processes whose command line holds `words`, told from all others by a variable that they
  /// inherit.
  std::vector<Sighting> processes(const std::string& words = "") const;
  /// Waits for the process that runs `words` with `variable` (NAME=VALUE) set.
  pid_t await(const std::string& words, const std::string& variable = "") const;
  /// All the logs of a JSON report's jobs.
  static std::string logs_of(const Ended& ended);

  TempDir folder;
  /// The words that start muster. Whatever comes before it must exec it.
  Strings program = {build_path("muster")};
  Environment env = {{"MUSTER_STATE_DIR", folder.path("state")}, {"MUSTER_TEST", folder.path()}};

 private:
  std::optional<Process> background_;
};

}  // namespace muster::test
