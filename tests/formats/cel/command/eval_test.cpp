#include <gmock/gmock.h>

#include "base/process.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "support/paths.h"

namespace muster {
namespace {

ProcessResult eval(Strings words, std::string input = "") {
  words.insert(words.begin(), {test::build_path("muster"), "eval"});
  return run_process({.words = std::move(words)}, std::chrono::seconds(30), std::move(input));
}

TEST(Eval, PrintsTheValueAsCelOrAsJson) {
  EXPECT_EQ(eval({"[1u, 2.0, 'a']"}).output, "[1u, 2.0, \"a\"]\n");
  EXPECT_EQ(eval({"-1 - 2"}).output, "-3\n");
  EXPECT_EQ(to_json(parse_json(eval({"b'hi'", "-o", "json"}).output, "out")),
            R"({"type":"bytes","value":"aGk="})");
}

TEST(Eval, FalseIsAValueAndNoFailure) {
  const ProcessResult result =
      eval({"--var", "value=800.0", "value >= 0.9 * median", "--var", "median=930.0"});
  EXPECT_EQ(result.output, "false\n");
  EXPECT_EQ(result.status.code, 0);
}

TEST(Eval, ReadsAnExpressionOrANodeFromStandardInput) {
  EXPECT_EQ(eval({"-"}, "\xEF\xBB\xBF// sum\r\n1 +\r\n2\r\n").output, "3\n");
  EXPECT_EQ(eval({"--node", "-", "node.spec.taints[0].key"}, "spec: {taints: [{key: a}]}").output, "\"a\"\n");
}

TEST(Eval, RefusesWithTheCause) {
  const std::pair<Strings, std::string> cases[] = {
      {{"1 + 2 / 0"}, "muster: column 7: division by zero\nmuster: 1 + 2 / 0\nmuster:       ^\n"},
      {{"vaule", "--var", "value=1"}, "did you mean 'value'?"},
      {{}, "give an expression"},
      {{"1", "--var", "x"}, "expected NAME=JSON"},
      {{"1", "--var", "x=word"}, "--var x:1: not valid JSON"},
      {{"1", "--var", "x=1", "--var", "x=2"}, "'x' is given twice"},
      {{"1", "--node", "-"}, "expected one Node"},
      {{"-", "--node", "-"}, "cannot both"},
  };
  for (const auto& [words, cause] : cases) {
    const ProcessResult result = eval(words, "{kind: List, items: []}");
    EXPECT_EQ(result.status.code, 2) << cause;
    EXPECT_THAT(result.errors, testing::HasSubstr(cause));
    EXPECT_EQ(result.output, "");
  }
}

}  // namespace
}  // namespace muster
