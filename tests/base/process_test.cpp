#include "base/process.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "support/waiting.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

pid_t read_pid(int fd) {
  std::string line;
  while (!line.ends_with('\n') && read_some(fd, line)) {
  }
  return static_cast<pid_t>(parse_int(trim(line)).value());
}

TEST(Process, ALingeringChildEndsByItselfAndAnUnsetVariableIsNotInherited) {
  Process lingering({.words = {"sh", "-c", "sleep 0.3; exit 7"}, .linger = std::chrono::minutes(1)});
  lingering.stop();
  EXPECT_EQ(lingering.wait(std::chrono::minutes(2)).value().code, 7);
  Process overstaying({.words = {"sleep", "600"}, .linger = Duration(100)});
  overstaying.stop();
  EXPECT_EQ(overstaying.wait(std::chrono::minutes(2)).value().signal, SIGTERM);

  ASSERT_TRUE(own_environment().contains("PATH"));
  EXPECT_FALSE(
      run_process({.words = {"printenv", "PATH"}, .unset = {"PATH"}}, std::chrono::minutes(1)).status.ok());
}

TEST(Process, PassesWordsEnvironmentAndInputUntouched) {
  const ProcessResult result = run_process(
      {.words = {"sh", "-c", R"(cat; printf '%s|%s' "$1" "$X"; echo oops >&2; exit 7)", "-", "a b;$(c)"},
       .env = {{"X", "y z"}}},
      60s, "in|");
  EXPECT_EQ(result.output, "in|a b;$(c)|y z");
  EXPECT_EQ(result.errors, "oops\n");
  EXPECT_EQ(result.status.code, 7);
  EXPECT_FALSE(result.timed_out);
}

TEST(Process, AMissingProgramIsNamed) {
  EXPECT_THAT([] { Process({.words = {"/no/such/program"}}); },
              testing::ThrowsMessage<CouldNotTest>(testing::HasSubstr("/no/such/program: No such file")));
}

TEST(Process, ReportsTheSignalThatKilledTheChild) {
  EXPECT_EQ(run_process({.words = {"sh", "-c", "kill -KILL $$"}}, 60s).status.signal, SIGKILL);
}

TEST(Process, AChildThatIgnoresSigtermIsKilled) {
  auto [output, child_output] = make_pipe();
  Process process({.words = {"sh", "-c", "trap '' TERM; echo $$; sleep 600"},
                   .output = child_output.get(),
                   .grace = 50ms});
  read_pid(output.get());
  process.stop();
  EXPECT_EQ(process.wait(60s).value().signal, SIGKILL);
}

TEST(Process, ADescendantInAnotherSessionIsGoneWhenTheEndIsReported) {
  const ProcessResult result =
      run_process({.words = {"sh", "-c", "setsid sleep 600 & echo $!; sleep 0.1"}}, 60s);
  EXPECT_TRUE(result.status.ok());
  EXPECT_FALSE(test::is_running(static_cast<pid_t>(parse_int(trim(result.output)).value())));
}

TEST(Process, ChildrenEndWhenTheirOwnerIsKilled) {
  auto [output, child_output] = make_pipe();
  const pid_t owner = fork();
  if (owner == 0) {
    const Process process({.words = {"sh", "-c", "sleep 600 & echo $!; wait"}, .output = child_output.get()});
    pause();
  }
  const pid_t grandchild = read_pid(output.get());
  ASSERT_TRUE(test::is_running(grandchild));
  kill(owner, SIGKILL);
  waitpid(owner, nullptr, 0);
  EXPECT_TRUE(test::eventually([&] { return !test::is_running(grandchild); }));
}

}  // namespace
}  // namespace muster
