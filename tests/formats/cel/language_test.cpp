#include <gtest/gtest.h>

#include "cases.h"

namespace muster::cel {
namespace {

TEST(Language, Numbers) {
  expect_values({
      {"0x1F + 010", "41"},
      {"0xffU", "255u"},
      {"-9223372036854775808", "-9223372036854775808"},
      {"18446744073709551615u", "18446744073709551615u"},
      {"[.5, 2e3, 1.5E-2, -0.0, 1e-400]", "[0.5, 2000.0, 0.015, -0.0, 0.0]"},
      {"3-1", "2"},
  });
  expect_errors({
      {"9223372036854775808", "out of the range of an int"},
      {"-9223372036854775809", "out of the range of an int"},
      {"18446744073709551616u", "does not fit in 64 bits"},
      {"1e400", "too large for a double"},
      {"1.", "expected a field's name"},
  });
}

TEST(Language, StringsAndBytes) {
  expect_values({
      {R"('\x41\X42\103\u00e9\U0001F680')", R"("ABCé🚀")"},
      {R"('\a\b\f\n\r\t\v\\\?\"\'\`')", R"("\a\b\f\n\r\t\v\\?\"'`")"},
      {R"('\377')", R"("ÿ")"},
      {R"(b'\377\x00é')", R"(b"\xff\x00\xc3\xa9")"},
      {R"(r'\d+\')", R"("\\d+\\")"},
      {R"(BR'\n')", R"(b"\\n")"},
      {R"('''it's "so"''')", R"("it's \"so\"")"},
      {"'//' // a comment", R"("//")"},
  });
  expect_errors({
      {R"('\d')", "unknown escape"},
      {R"('\x4')", "needs 2 hexadecimal digits"},
      {R"('\18')", "needs 3 octal digits"},
      {R"('\ud800')", "no Unicode character"},
      {R"('\U00110000')", "no Unicode character"},
      {R"(b'\u00e9')", "bytes cannot hold"},
      {"'open", "no closing '"},
  });
}

TEST(Language, Precedence) {
  expect_values({
      {"2 + 3 * 4 - 10 / 5 % 3", "12"},
      {"10 - 4 - 3", "3"},
      {"true || false && false", "true"},
      {"(true || false) && false", "false"},
      {"1 < 2 == true", "true"},
      {"false ? 1 : false ? 2 : 3", "3"},
      {"1 + 1 in [2]", "true"},
      {"!!!true", "false"},
      {"-[4][0]", "-4"},
      {"[[1, 2,], {'a': 1,}]", R"([[1, 2], {"a": 1}])"},
  });
}

TEST(Language, ArithmeticIsExact) {
  expect_values({
      {"[-7 / 2, -7 % 2, 7 % -2]", "[-3, -1, 1]"},
      {"[7u / 2u, 7u % 2u, 7u * 2u, 7u - 2u]", "[3u, 1u, 14u, 5u]"},
      {"9223372036854775806 + 1", "9223372036854775807"},
      {"[1.0 / 0.0, 0.0 / 0.0]", R"([double("Infinity"), double("NaN")])"},
      {"['a' + 'b', b'a' + b'b', [1] + ['x']]", R"(["ab", b"ab", [1, "x"]])"},
  });
  expect_errors({
      {"9223372036854775807 + 1", "overflows an int"},
      {"-2 - 9223372036854775807", "overflows an int"},
      {"4294967296 * 2147483648", "overflows an int"},
      {"-9223372036854775808 / -1", "overflows an int"},
      {"-9223372036854775808 % -1", "overflows an int"},
      {"-(-9223372036854775808)", "overflows an int"},
      {"2u - 3u", "overflows a uint"},
      {"4294967296u * 4294967296u", "overflows a uint"},
      {"1 / 0", "division by zero"},
      {"1u % 0u", "division by zero"},
      {"1.5 * 2", "no such overload: double * int; arithmetic needs numbers of one type"},
      {"1.5 % 1.0", "no such overload: double % double"},
      {"-1u", "no such overload: -uint"},
  });
}

TEST(Language, NumbersCompareAcrossTypes) {
  expect_values({
      {"[2 == 2.0, 2u == 2, 2.5 > 2, 2u < 2.5, -1 < 0u, -2 < -1]", "[true, true, true, true, true, true]"},
      {"-1 == 18446744073709551615u", "false"},
      {"9007199254740993 > 9007199254740992u", "true"},
      {"cel.bind(n, 0.0 / 0.0, [n == n, n != n, n < 1, n >= 1, [n] == [n]])",
       "[false, true, false, false, false]"},
      {"[[1, 2u] == [1.0, 2], {1: 'a', 2u: 'b'} == {2: 'b', 1u: 'a'}]", "[true, true]"},
      {"[1 == '1', null == false, [] == {}, 'a' == b'a', {1: 2} == {1: 3}]",
       "[false, false, false, false, false]"},
      {R"(['z' < 'é', b'\x7f' < b'\x80', false < true, null == null])", "[true, true, true, true]"},
  });
  expect_errors({
      {"1 < '2'", "cannot order int and string"},
      {"[1] < [2]", "cannot order list and list"},
  });
}

TEST(Language, LogicAbsorbsErrorsOnEitherSide) {
  expect_values({
      {"[1 / 0 > 0 || true, true || 1 / 0 > 0, 'x' || true, missing() || true]", "[true, true, true, true]"},
      {"[1 / 0 > 0 && false, false && missing, 7 && true && false]", "[false, false, false]"},
      {"true ? 1 : 1 / 0", "1"},
  });
  expect_errors({
      {"1 / 0 > 0 || false", "column 3: division by zero"},
      {"true && 7", "'&&' needs bool here, not int"},
      {"missing || 1 / 0 > 0", "unknown variable 'missing'"},
      {"'yes' ? 1 : 2", "'?' needs bool here, not string"},
  });
}

TEST(Language, ListsAndMaps) {
  expect_values({
      {"[['a', 'b'][1], ['a'][0u], ['a'][0.0]]", R"(["b", "a", "a"])"},
      {"cel.bind(m, {-1: 'a', 2u: 'b', true: 'c', 'k': 'd'}, [m[-1.0], m[2], m[true], m.k])",
       R"(["a", "b", "c", "d"])"},
      {"{'nvidia.com/gpu': 8}.`nvidia.com/gpu`", "8"},
      {"{'if': 1}.if", "1"},
      {"[2.0 in [1, 2], 2.0 in {2: 0}, 2.5 in {2: 0}, null in {2: 0}]", "[true, true, false, false]"},
      {"[has({'a': null}.a), has({'a': 1}.b)]", "[true, false]"},
  });
  expect_errors({
      {"[1][1]", "the index 1 is outside a list of 1 item"},
      {"[1][-1]", "outside a list"},
      {"[1][0.5]", "not a whole number"},
      {"'abc'[0]", "cannot index string with int"},
      {"{'a': 1}.b", R"(no such key "b")"},
      {"has({'a': 1}.b.c)", R"(no such key "b")"},
      {"{'a': 1}.a.b", R"(a value of type int has no field "b")"},
      {"{1: 0, 1u: 0}", "twice"},
      {"{1.5: 0}", "not double"},
  });
}

TEST(Language, Macros) {
  expect_values({
      {"[[1, 2].all(x, x > 0), [].all(x, false), [1, 2].exists(x, x > 2)]", "[true, true, false]"},
      {"[[0, 1].exists(x, 1 / x == 1), [0, 1].all(x, 1 / x == 2)]", "[true, false]"},
      {"[[1, 2].exists_one(x, x > 1), [1, 2].exists_one(x, x > 0)]", "[true, false]"},
      {"[1, 2, 3].map(x, x != 2, x * 10)", "[10, 30]"},
      {"{'b': 1, 'a': 2, 'c': 3}.filter(k, k != 'c')", R"(["a", "b"])"},
      {"[1, 2].map(x, [10].map(x, x + 1) + [x])", "[[11, 1], [11, 2]]"},
      {"[1].map(x, [x + 1].map(y, x + y))", "[[3]]"},
      {"[1].map(int, int + int('2'))", "[3]"},
      {"['a', 'b'].exists(i, v, i == 1 && v == 'b')", "true"},
      {"{'a': 1, 'b': 2}.existsOne(k, v, v > 1)", "true"},
      {"[5, 6].transformList(i, v, i > 0, i + v)", "[7]"},
      {"[5, 6].transformMap(i, v, v * 2)", "{0: 10, 1: 12}"},
      {"{'a': 'x'}.transformMapEntry(k, v, {v: k})", R"({"x": "a"})"},
      {"cel.bind(a, 2, cel.bind(a, a * a, a + 1))", "5"},
      {"cel.bind(unused, 1 / 0, 3)", "3"},
  });
  expect_errors({
      {"cel.bind(a, 1 / 0, a)", "column 15: division by zero"},
      {"[0, 1].all(x, 1 / x == 1)", "division by zero"},
      {"[1, 1, 0].exists_one(x, 1 / x == 1)", "division by zero"},
      {"[1].filter(x, x)", "'filter' needs bool here, not int"},
      {"'ab'.all(x, true)", "needs a list or a map, not string"},
      {"[1].all(x.y, true)", "needs a variable's name"},
      {"[1].all(x, x, true)", "different names"},
      {"[1, 1].transformMapEntry(i, v, {v: i})", "twice"},
      {"has({'a': 1}['a'])", "has() takes a field"},
  });
}

TEST(Language, Conversions) {
  expect_values({
      {"[int(-2.9), int('+12'), int(5u), uint(2.9), uint('7'), double(3), double('1e2')]",
       "[-2, 12, 5, 2u, 7u, 3.0, 100.0]"},
      {R"([string(0.1), string(2.0), string(3u), string(true), string(b'\xc3\xa9')])",
       R"(["0.1", "2", "3", "true", "é"])"},
      {"[bool('T'), bool('0'), bytes('é'), double('-inf')]",
       R"([true, false, b"\xc3\xa9", double("-Infinity")])"},
      {"[type(1), type(null), type(int), type([]) == list, type(dyn(1u))]",
       "[int, null_type, type, true, uint]"},
      {"type(duration('1s')) == google.protobuf.Duration", "true"},
      {R"([base64.encode(b'\xff\x00'), base64.decode('/wA')])", R"(["/wA=", b"\xff\x00"])"},
  });
  expect_errors({
      {"int(9.3e18)", "out of range"},
      {"int(0.0 / 0.0)", "out of range"},
      {"int(9223372036854775808u)", "out of range"},
      {"uint(-1)", "out of range"},
      {"uint(-0.5)", "out of range"},
      {"int('1.5')", R"(cannot convert "1.5" to int)"},
      {"int(' 1')", "cannot convert"},
      {"double('1x')", "cannot convert"},
      {"double('')", "cannot convert"},
      {"bool('yes')", "cannot convert"},
      {R"(string(b'\xff'))", "not UTF-8"},
      {"string([1])", "no such overload: string(list)"},
      {"base64.decode('*')", "not base64"},
  });
}

TEST(Language, Optionals) {
  expect_values({
      {"[{'a': 1}.?a, {'a': 1}.?b.c, [7][?0], [7][?1]]",
       "[optional.of(1), optional.none(), optional.of(7), optional.none()]"},
      {"{'a': {}}.?a.b.orValue('none')", R"("none")"},
      {"optional.of(1).orValue(1 / 0)", "1"},
      {"optional.none().or(optional.of(2)).or(1 / 0).value()", "2"},
      {"[optional.of(2).optMap(x, x * 2), optional.none().optMap(x, 1 / 0)]",
       "[optional.of(4), optional.none()]"},
      {"optional.of([]).optFlatMap(x, x.first()).hasValue()", "false"},
      {"[0, '', [], {}, null, false, 0.0, duration('0s'), 5].map(x, optional.ofNonZeroValue(x)).unwrapOpt()",
       "[5]"},
      {"[[?optional.none(), ?[1, 2].last()], {?'a': optional.none(), ?'b': optional.of(3)}]",
       R"([[2], {"b": 3}])"},
      {"[has({}.?a.b), optional.of(1) == optional.of(1.0), optional.of(1) == optional.none()]",
       "[false, true, false]"},
  });
  expect_errors({
      {"optional.none().value()", "has no value"},
      {"[?1]", "needs optional_type here, not int"},
      {"1.orValue(2)", "'orValue' needs optional_type"},
      {"optional.of(1).optFlatMap(x, x)", "needs optional_type"},
  });
}

}  // namespace
}  // namespace muster::cel
