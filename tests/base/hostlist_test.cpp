#include "base/hostlist.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "base/process.h"
#include "base/random.h"
#include "base/shell_words.h"
#include "support/refusal.h"

namespace muster {
namespace {

TEST(Hostlist, ExpandsSlurmsSyntax) {
  EXPECT_EQ(expand_hostlist("b04-[09-10],cn[1,3] login"),
            (Strings{"b04-09", "b04-10", "cn1", "cn3", "login"}));
  EXPECT_EQ(expand_hostlist("r[0-1]_n[8-9]x"), (Strings{"r0_n8x", "r0_n9x", "r1_n8x", "r1_n9x"}));
}

TEST(Hostlist, CompressingKeepsThePadding) {
  EXPECT_EQ(compress_hostlist({"compute-002", "compute-001", "login", "n9", "n10", "n12"}),
            "compute-[001-002],login,n[9-10,12]");
}

TEST(Hostlist, AnyNamesSurviveCompressing) {
  Random random(1);
  const Strings stems = {"n", "n0", "n00", "a-1-", "", "sw1234567890123456789"};
  for (int trial = 0; trial < 300; ++trial) {
    Strings names;
    for (size_t count = 1 + random.below(20); count > 0; --count)
      names.push_back(stems[random.below(stems.size())] + std::to_string(random.below(13)));
    Strings back = expand_hostlist(compress_hostlist(names));
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    std::ranges::sort(back);
    ASSERT_EQ(back, names);
  }
}

TEST(Hostlist, NamesWhatIsWrong) {
  for (const auto& wrong : {std::pair("n[1-", "'[' has no ']'"),
                            {"n1]", "']' has no '['"},
                            {"n[5-2]", "runs backwards"},
                            {"n[a]", "neither a number"},
                            {"n[1-99999]x[1-99999]", "more than 500000 names"}}) {
    EXPECT_THAT(test::refusal([&] { expand_hostlist(wrong.first); }), testing::HasSubstr(wrong.second));
  }
}

TEST(ShellWords, ARealShellGetsBackExactlyTheWords) {
  const Strings words = {"plain", "",  "a b", "$(touch x)", "`id`", "it's", "\"",
                         "\\",    "*", "~",   "a\nb",       "#",    "x=y"};
  Strings command = {"printf", "<%s>"};
  command.insert(command.end(), words.begin(), words.end());
  EXPECT_EQ(run_process({.words = {"sh", "-c", shell_quote(command)}}, std::chrono::minutes(1)).output,
            "<" + join(words, "><") + ">");
  EXPECT_EQ(shell_split(shell_quote(words)), words);
  EXPECT_THAT(test::refusal([] { shell_split("a 'b"); }), testing::HasSubstr("never closed"));
}

}  // namespace
}  // namespace muster
