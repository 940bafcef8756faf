#include <gtest/gtest.h>

#include "cases.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "support/refusal.h"

namespace muster::cel {
namespace {

std::string compile_error(std::string_view source) {
  return test::refusal([&] { Program::compile(source, {"value", "median"}); });
}

std::string json_of(std::string_view source) {
  return to_json(Program::compile(source, {}).evaluate({}).to_doc());
}

TEST(Program, AThresholdIsCompiledOnceAndEvaluatedForEachJob) {
  const Program program =
      Program::compile("value >= 900 && value >= 0.9 * median", {"value", "median", "best"});
  EXPECT_EQ(program.evaluate({{"value", 900.0}, {"median", 950.0}}).as_bool(), true);
  EXPECT_EQ(program.evaluate({{"value", 899.9}, {"median", 900.0}}).as_bool(), false);
  EXPECT_EQ(program.evaluate({{"value", 910.0}, {"median", 1100.0}}).as_bool(), false);
  EXPECT_THROW(program.evaluate({{"value", 910.0}}), Error);
  EXPECT_EQ(program.source(), "value >= 900 && value >= 0.9 * median");
  EXPECT_EQ(Program::compile("1", {}).evaluate({}).as_bool(), std::nullopt);
}

TEST(Program, KnowsWhichVariablesItReads) {
  const Program program =
      Program::compile("[1].all(best, best < value) || 'median' == ''", {"value", "median", "best"});
  EXPECT_TRUE(program.reads("value"));
  EXPECT_FALSE(program.reads("best"));
  EXPECT_FALSE(program.reads("median"));
}

TEST(Program, TheLongestDeclaredNameWinsAndALeadingDotSkipsMacroVariables) {
  const Variables variables = {{"a", Value::map({{"b", 1}, {"c", 2}})}, {"a.b", 10}};
  const Program program = Program::compile("[a.b, a.c] + [{'c': 3}].map(a, a.c + .a.c)", {"a", "a.b"});
  EXPECT_EQ(to_json(program.evaluate(variables).to_doc()), "[10,2,5]");
}

TEST(Program, MistakesAreRefusedBeforeAnythingRuns) {
  const Case cases[] = {
      {"true || vaule > 1", "column 9: unknown variable 'vaule': did you mean 'value'? Valid: value, median"},
      {"[1].all(item, itme > 0)",
       "column 15: unknown variable 'itme': did you mean 'item'? Valid: value, median, item"},
      {"doubel(value)", "column 1: unknown function 'doubel': did you mean 'double'?"},
      {"'a'.startswith('a')", "column 5: unknown function 'startswith': did you mean 'startsWith'?"},
      {"[1].exist(x, x > 0)", "column 5: unknown function 'exist': did you mean 'exists'?"},
      {"math.flor(value)", "column 6: unknown function 'math.flor': did you mean 'math.floor'?"},
      {"abs(value)", "column 1: unknown function 'abs': did you mean 'math.abs'?"},
      {"contains('a', 'b')", "column 1: 'contains' is called as x.contains(...)"},
      {"size(1, 2)", "column 1: 'size' does not take 2 arguments"},
      {"[1].all(true)", "column 5: 'all' does not take 1 argument"},
      {"'a'.matches('[')", "column 13: bad regular expression: missing ]: ["},
      {"", "column 1: the expression is empty"},
      {"value >=\n", "column 9: expected a value, but the expression ends"},
      {">= 900", "column 1: expected a value, found '>='"},
      {"value => 900", "column 7: unexpected character '='; compare with ==, <= or >="},
      {"value ≥ 900", "column 7: unexpected character '≥'"},
      {"value > 900GB", "column 12: expected an operator, found 'GB'"},
      {"value > 1 and value < 2", "column 11: expected an operator, found 'and'; write &&"},
      {"(value > 1", "column 11: expected ')', but the expression ends"},
      {"if", "column 1: 'if' is a reserved word"},
      {"a.B{c: 1}", "column 4: protobuf messages are not supported"},
      {"'a\nb'", "line 1, column 1: the string has no closing '"},
      {"'é\xff'", "column 3: the text is not UTF-8"},
      {"1 \x1b", "column 3: unexpected character '\\x1b'"},
  };
  for (const auto& [source, message] : cases) EXPECT_EQ(compile_error(source), message);
}

TEST(Program, RunTimeErrorsPointAtTheirPlace) {
  expect_values({
      {"'éé' + 1", "error: column 6: no such overload: string + int"},
      {"true &&\r\n  [1][4] == 1\r\n", "error: line 2, column 6: the index 4 is outside a list of 1 item"},
      {"[1, 0].map(x, {'a': 6 / x}.a)", "error: column 23: division by zero"},
      {"{'a': {}}.a.b.c", "error: column 13: no such key \"b\""},
      {"false || 1 / 0 > 0 || [][0]", "error: column 12: division by zero"},
  });
}

TEST(Program, AnExcerptHasACaretUnderThePlace) {
  const Error error("first\n\t'é' + x\nlast", 14, "cause");
  EXPECT_STREQ(error.what(), "line 2, column 8: cause");
  EXPECT_EQ(error.excerpt(), " 'é' + x\n       ^");
  const std::string part(50, 'a');
  EXPECT_EQ(Error(std::string(300, 'a'), 150, "").excerpt(),
            "..." + part + part + "...\n" + std::string(53, ' ') + "^");
}

TEST(Program, JudgesTheHealthOfANode) {
  const Doc node = parse_yaml(R"(
metadata: {name: gpu-07, labels: {nvidia.com/gpu.present: "true"}}
spec:
  unschedulable: true
  taints: [{key: example.com/gpu-fault, effect: NoSchedule}]
status:
  allocatable: {nvidia.com/gpu: "7"}
  conditions:
    - {type: MemoryPressure, status: "False"}
    - {type: Ready, status: "True", lastTransitionTime: "2025-06-01T08:00:00Z"}
)",
                              "node")
                       .at(0);
  expect_values(
      {
          {"node.spec.unschedulable == true", "true"},
          {"node.spec.taints.exists(t, t.key == 'example.com/gpu-fault')", "true"},
          {"node.spec.taints.exists(t, t.key == 'other')", "false"},
          {"'nvidia.com/gpu.present' in node.metadata.labels", "true"},
          {"'other' in node.metadata.labels", "false"},
          {"node.status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')", "false"},
          {"node.status.conditions.exists(c, c.type == 'MemoryPressure' && c.status == 'False')", "true"},
          {"int(node.status.allocatable['nvidia.com/gpu']) < 8", "true"},
          {"node.status.conditions.exists(c, timestamp(c.lastTransitionTime).getFullYear() == 2025)", "true"},
      },
      {{"node", Value::from_doc(node)}});
}

TEST(Program, AFieldThatKubernetesLeftOutIsAnErrorUnlessItIsTestedFor) {
  expect_values(
      {
          {"node.spec.unschedulable == true", "error: column 11: no such key \"unschedulable\""},
          {"has(node.spec.unschedulable) && node.spec.unschedulable", "false"},
          {"node.spec.?taints.orValue([]).exists(t, t.key == 'a')", "false"},
      },
      {{"node", Value::from_doc(parse_json(R"({"spec": {}})", "node"))}});
}

TEST(Program, ValuesHaveAJsonForm) {
  EXPECT_EQ(json_of("[null, true, -1, 18446744073709551615u, 2.0, 'é', b'hi', int]"),
            R"([null,true,-1,18446744073709551615,2.0,"é","aGk=","int"])");
  EXPECT_EQ(json_of("[0.0 / 0.0, 1.0 / 0.0, -1.0 / 0.0]"), R"(["NaN","Infinity","-Infinity"])");
  EXPECT_EQ(json_of("{'a': 1, 2u: 2, true: 3}"), R"({"true":3,"2":2,"a":1})");
  EXPECT_EQ(json_of("[timestamp(0), duration('1m'), optional.of(1), optional.none()]"),
            R"(["1970-01-01T00:00:00Z","60s",1,null])");
  EXPECT_EQ(test::refusal([] { json_of("{1: 'a', '1': 'b'}"); }),
            "JSON cannot tell the map keys 1 and '1' apart");
  EXPECT_EQ(outcome("x", {{"x", Value::from_doc(parse_json(R"([1, 1.0, null, {"a": "1"}])", "x"))}}),
            R"([1, 1.0, null, {"a": "1"}])");
}

}  // namespace
}  // namespace muster::cel
