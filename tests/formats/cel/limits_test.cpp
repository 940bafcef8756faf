#include "formats/cel/limits.h"

#include <gtest/gtest.h>

#include "cases.h"

namespace muster::cel {
namespace {

std::string times(size_t count, std::string_view piece) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += piece;
  return text;
}

constexpr std::string_view kTooDeep = "nests more than 250 levels deep";
constexpr std::string_view kTooCostly = "cost is over the limit of 2000000";

TEST(Limits, OnSize) {
  EXPECT_EQ(outcome("1" + times(kMaxSourceBytes - 1, " ")), "1");
  expect_errors({{"1" + times(kMaxSourceBytes, " "), "has 100001 bytes, over the limit of 100000"}});
}

TEST(Limits, OnDepth) {
  expect_values({
      {times(kMaxDepth - 1, "(") + "1" + times(kMaxDepth - 1, ")"), "1"},
      {times(kMaxDepth - 1, "dyn(") + "1" + times(kMaxDepth - 1, ")"), "1"},
      {"1" + times(kMaxDepth - 1, "+1"), "250"},
      {times(5000, "1 == 2 || ") + "true", "true"},
  });
  for (const std::string_view opener : {"(", "[", "{1:", "f(", "a[", "a?a:", "1+", "a.", "!", "-"}) {
    expect_errors({{times(20'000, opener) + "a", kTooDeep}});
  }
  const std::string wrap_100 = ".map(x, " + times(100, "[") + "x" + times(100, "]") + ")";
  expect_errors({{"[1]" + times(6, wrap_100), "a value nests more than 500 levels deep"}});
}

TEST(Limits, OnWork) {
  const Variables variables = {{"l", Value::List(2000, 1)}, {"s", std::string(1 << 20, 'a')}};
  expect_values({{"l.all(a, size(l) > 0 && a in l && l[0] == a)", "true"}, {"s.contains('ab')", "false"}},
                variables);
  expect_errors(
      {
          {"l.all(a, l.all(b, l.all(c, true)))", kTooCostly},
          {"l.exists(a, l.exists(b, 1 / 0 == 0))", kTooCostly},
          {"l.exists(a, l.exists(b, unknown()))", kTooCostly},
          {"l.all(a, s == s)", kTooCostly},
          {"lists.range(3000).distinct()", kTooCostly},
          {"s.matches('(a|b){200}c')", kTooCostly},
          {"l.exists(a, 'a'.matches('('))", kTooCostly},
      },
      variables);
}

TEST(Limits, OnMemory) {
  const Variables variables = {{"s", std::string(10'000, 'a')}};
  expect_errors(
      {
          {"[s]" + times(40, ".map(x, x + x)"), kTooCostly},
          {"[[1]]" + times(40, ".map(x, x + x)"), kTooCostly},
          // These share their parts, but comparing or printing them would take for ever.
          {"[1]" + times(80, ".map(x, [x, x])"), kTooCostly},
          {"[1]" + times(80, ".map(x, {1: x, 2: x})"), kTooCostly},
          {"lists.range(9223372036854775807)", kTooCostly},
          {"s.replace('', s)", kTooCostly},
          {"s.split('').join(s)", kTooCostly},
      },
      variables);
}

TEST(Limits, AreNotAbsorbedAsErrorsAre) {
  expect_errors({
      {"size(lists.range(3000000)) > 0 || true", kTooCostly},
      {"[3000000, 1].exists(n, size(lists.range(n)) == 1)", kTooCostly},
      {"cel.bind(unused, lists.range(3000000), true)", kTooCostly},
  });
}

}  // namespace
}  // namespace muster::cel
