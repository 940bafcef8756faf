#include "run/journal/job_logs.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/files.h"
#include "run/engine/harness.h"
#include "run/journal/state_folder.h"
#include "support/temp_dir.h"

namespace muster::test {
namespace {

/// Expects the start of `output`, then a line that counts what is missing, then its end.
void expect_both_ends(const std::string& log, const std::string& output, size_t least) {
  const size_t gap = log.find("--- muster left out ");
  ASSERT_NE(gap, std::string::npos);
  const std::string tail = log.substr(log.find('\n', gap) + 1);
  EXPECT_GE(std::min(gap, tail.size()), least);
  EXPECT_EQ(log, fmt::format("{}--- muster left out {} bytes here ---\n{}", output.substr(0, gap),
                             output.size() - gap - tail.size(), output.substr(output.size() - tail.size())));
}

TEST(JobLogs, ALongLogKeepsItsHeadAndTailAlsoOverAResumption) {
  constexpr size_t kLimit = 40'000;
  for (const int lines_at_once : {1, 700, 30'000}) {
    const TempDir folder;
    const std::string path = log_path(folder.path(), "job");
    std::string output;
    for (int attempt = 0; attempt < 2; ++attempt) {
      JobLogs logs(folder.path(), {}, kLimit);
      for (int line = 0; line < 30'000;) {
        const size_t written = output.size();
        for (int i = 0; i < lines_at_once; ++i) output += fmt::format("line {}\n", ++line);
        logs.append("job", output.substr(written));
        ASSERT_LE(std::filesystem::file_size(path), kLimit);
      }
    }
    expect_both_ends(read_file(path), output, kLimit / 4 - 20);
    JobLogs(folder.path(), {}).shrink();
    EXPECT_LT(std::filesystem::file_size(path), 4096);
    expect_both_ends(read_file(path), output, 1000);
  }
}

TEST(JobLogs, ASecretIsHiddenHoweverItArrives) {
  const Redactor redactor(plan(all_reduce("env: [{name: ODD, value: made-up-0001}]"), "n1 gpus=8"));
  // The last has a line that is too long to hold back.
  for (const auto& [count, piece] : {std::pair<int, size_t>{3, 1}, {3, 5}, {30'000, 997}}) {
    const TempDir folder;
    std::string output;
    std::string wanted;
    for (int i = 0; i < count; ++i) {
      output += "made-up-0001 " + std::string(i % 400, '.') + " ";
      wanted += "[hidden] " + std::string(i % 400, '.') + " ";
    }
    JobLogs logs(folder.path(), redactor);
    for (size_t at = 0; at < output.size(); at += piece) logs.append("job", output.substr(at, piece));
    logs.close("job");
    EXPECT_TRUE(read_file(log_path(folder.path(), "job")) == wanted) << piece;
  }
}

}  // namespace
}  // namespace muster::test
