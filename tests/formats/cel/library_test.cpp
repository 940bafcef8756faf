#include <gtest/gtest.h>

#include "cases.h"

namespace muster::cel {
namespace {

TEST(Library, StringsCountCodePoints) {
  expect_values({
      {"[size('né🚀'), b'né'.size(), 'né🚀'.charAt(2), 'né'.charAt(2)]", R"([3, 3, "🚀", ""])"},
      {"['gpu-7'.contains('u-'), 'gpu-7'.startsWith('7'), 'gpu-7'.endsWith('7')]", "[true, false, true]"},
      {"['éaéa'.indexOf('a'), 'éaéa'.indexOf('a', 2), 'éa'.indexOf('x'), 'éa'.indexOf('', 2)]",
       "[1, 3, -1, 2]"},
      {"['éaéa'.lastIndexOf('éa'), 'éaéa'.lastIndexOf('éa', 1), 'éa'.lastIndexOf(''), ''.lastIndexOf('a')]",
       "[2, 0, 2, -1]"},
      {"['né🚀x'.substring(1, 3), 'né'.substring(2), 'né🚀'.reverse()]", R"(["é🚀", "", "🚀én"])"},
      {R"(['aÉb'.upperAscii(), 'AÉB'.lowerAscii(), '\u00a0 a b\t\u3000'.trim(), ' '.trim()])",
       R"(["AÉB", "aÉb", "a b", ""])"},
      {"['aaa'.replace('a', 'b', 2), 'aaa'.replace('aa', 'a'), 'né'.replace('', '-')]",
       R"(["bba", "aa", "-n-é-"])"},
      {"['a,,b,'.split(','), 'a,b,c'.split(',', 2), ''.split(','), 'a'.split(',', 0)]",
       R"([["a", "", "b", ""], ["a", "b,c"], [""], []])"},
      {"['né🚀'.split(''), 'abc'.split('', 2), ''.split('')]", R"([["n", "é", "🚀"], ["a", "bc"], []])"},
      {"[['', 'a', 'b'].join('/'), ['a', 'b'].join()]", R"(["/a/b", "ab"])"},
      {R"(strings.quote('a"\n'))", R"("\"a\\\"\\n\"")"},
  });
  expect_errors({
      {"'né'.charAt(3)", "the index 3 is outside a string of 2 characters"},
      {"'né'.indexOf('n', -1)", "outside a string"},
      {"'abc'.substring(2, 1)", "after its end"},
      {"[1].join()", "needs a list of strings"},
      {"'a'.contains(1)", "no such overload: string.contains(int)"},
  });
}

TEST(Library, Format) {
  expect_values({
      {"'%s: %.1f%% of %d'.format(['n1', 92.25, 8u])", R"("n1: 92.2% of 8")"},
      {"'%f %.2e %f'.format([1, 12345.678, -1.0 / 0.0])", R"("1.000000 1.23e+04 -Infinity")"},
      {R"('%x %X %o %b %b %x'.format([-255, 'é', 8, 5u, true, b'\x01']))", R"("-ff C3A9 10 101 1 01")"},
      {"'%s'.format([[null, 1e21, int, {10: 'a', 9: duration('1m')}]])",
       R"("[null, 1000000000000000000000, int, {10: a, 9: 60s}]")"},
      {R"('%s'.format([b'a\xff\xfeb']) == 'a\ufffdb')", "true"},
  });
  expect_errors({
      {"'%s %s'.format([1])", "more clauses than its 1 value"},
      {"'%d'.format(['1'])", "%d cannot format string"},
      {"'%q'.format([1])", "unknown clause '%q'"},
      {"'100%'.format([])", "unknown clause"},
      {"'%.f'.format([1.0])", "a precision is a number"},
      {"'%.999999999f'.format([1.0])", "a precision is a number"},
  });
}

TEST(Library, RegularExpressions) {
  expect_values({
      {R"(['gpu-017'.matches(r'\d+$'), matches('gpu-017', '^u'), 'é'.matches('^.$')])",
       "[true, false, true]"},
      {"['r12-n7'.find('[0-9]+'), 'r'.find('[0-9]+')]", R"(["12", ""])"},
      {"['r12-n7'.findAll('[0-9]+'), 'r12-n7'.findAll('[0-9]', 2), 'éaa'.findAll('a*')]",
       R"([["12", "7"], ["1", "2"], ["", "aa"]])"},
      {"lists.range(40).all(i, string(i).matches('^%d$'.format([i])))", "true"},
  });
  expect_errors({
      {"'a'.matches('(')", "bad regular expression: missing )"},
  });
}

TEST(Library, Timestamps) {
  expect_values({
      {"timestamp('2024-03-01T01:30:00.250+02:00')", R"(timestamp("2024-02-29T23:30:00.25Z"))"},
      {"[int(timestamp('1969-12-31T23:59:59.5Z')), timestamp(-62135596800)]",
       R"([-1, timestamp("0001-01-01T00:00:00Z")])"},
      {"timestamp('2024-02-28T12:00:00Z') + duration('36h')", R"(timestamp("2024-03-01T00:00:00Z"))"},
      {"timestamp(0) - duration('1ns')", R"(timestamp("1969-12-31T23:59:59.999999999Z"))"},
      {"[timestamp(60) - timestamp(150), timestamp(1) < timestamp(2)]", R"([duration("-90s"), true])"},
      {"cel.bind(t, timestamp('2024-12-31T22:05:09.75Z'), [t.getFullYear(), t.getMonth(), t.getDate()])",
       "[2024, 11, 31]"},
      {"cel.bind(t, timestamp('2024-12-31T22:05:09.75Z'), [t.getDayOfMonth(), t.getDayOfYear(), "
       "t.getDayOfWeek()])",
       "[30, 365, 2]"},
      {"cel.bind(t, timestamp('2024-12-31T22:05:09.75Z'), [t.getMinutes(), t.getSeconds(), "
       "t.getMilliseconds()])",
       "[5, 9, 750]"},
      {"timestamp('2024-12-31T22:00:00Z').getFullYear('Asia/Tokyo')", "2025"},
      {"['01', '07'].map(m, timestamp('2024-' + m + '-15T12:00:00Z').getHours('Europe/Berlin'))", "[13, 14]"},
      {"[timestamp(0).getMinutes('+05:45'), timestamp(0).getHours('-00:30')]", "[45, 23]"},
  });
  expect_errors({
      {"timestamp('2023-02-29T00:00:00Z')", "is not a timestamp"},
      {"timestamp('2024-01-01')", "is not a timestamp"},
      {"timestamp('infinite-future')", "is not a timestamp"},
      {"timestamp('9999-12-31T23:00:00-02:00')", "outside the years 1 to 9999"},
      {"timestamp(9223372036854775807)", "outside the years 1 to 9999"},
      {"timestamp(0).getHours('Mars/Olympus')", R"(unknown time zone "Mars/Olympus")"},
      {"timestamp(0).getHours('Europe/../UTC')", "unknown time zone"},
      {"timestamp(0).getMilliseconds('localtime')", "unknown time zone"},
  });
}

TEST(Library, Durations) {
  expect_values({
      {"[duration('1h1m1.5s'), duration('-1.5ms'), duration('2µs'), duration('0')]",
       R"([duration("3661.5s"), duration("-0.0015s"), duration("0.000002s"), duration("0s")])"},
      {"duration('-9223372036.854775808s')", R"(duration("-9223372036.854775808s"))"},
      {"cel.bind(d, duration('2h3.25s'), [d.getHours(), d.getMinutes(), d.getSeconds(), "
       "d.getMilliseconds()])",
       "[2, 120, 7203, 250]"},
      {"duration('1m') - duration('61s') < duration('0s')", "true"},
  });
  expect_errors({
      {"duration('9223372036.854775807s') + duration('1ns')", "about 292 years"},
      {"duration('3000000h')", "about 292 years"},
      {"duration('1d')", "the units are"},
      {"duration('inf')", "is not a duration"},
      {"duration('5')", "is not a duration"},
  });
}

TEST(Library, Math) {
  expect_values({
      {"[math.least(3, 2.5, 4u), math.greatest([1, 7u]), math.greatest(2)]", "[2.5, 7u, 2]"},
      {"math.least(1, 0.0 / 0.0, 0)", R"(double("NaN"))"},
      {"[math.ceil(1.1), math.floor(-1.1), math.round(-2.5), math.trunc(-2.9), math.sqrt(9)]",
       "[2.0, -2.0, -3.0, -2.0, 3.0]"},
      {"[math.abs(-3), math.abs(-0.5), math.sign(-3), math.sign(3u), math.sign(0.2)]",
       "[3, 0.5, -1, 1u, 1.0]"},
      {"[math.isNaN(1.0), math.isInf(1.0 / 0.0), math.isFinite(1.0)]", "[false, true, true]"},
      {"[math.bitAnd(6, 3), math.bitOr(6u, 3u), math.bitXor(6, 3), math.bitNot(5)]", "[2, 7u, 5, -6]"},
      {"[math.bitShiftLeft(3, 2), math.bitShiftLeft(3u, 64), math.bitShiftRight(-1, 62)]", "[12, 0u, 3]"},
  });
  expect_errors({
      {"math.least([])", "no least item"},
      {"math.greatest(1, 'a')", "expected numbers"},
      {"math.abs(-9223372036854775808)", "overflows"},
      {"math.bitShiftLeft(1, -1)", "negative"},
  });
}

TEST(Library, ListsAndSets) {
  expect_values({
      {"[lists.range(3), [4, 5, 6].slice(1, 3), [1, 2].reverse(), [2, 1, 2.0].distinct()]",
       "[[0, 1, 2], [5, 6], [2, 1], [2, 1]]"},
      {"[[1, [2, [3]]].flatten(), [1, [2, [3]]].flatten(5)]", "[[1, 2, [3]], [1, 2, 3]]"},
      {"[[3, 1, 2].sort(), ['bb', 'c', 'aa'].sortBy(s, size(s)), [].sort()]",
       R"([[1, 2, 3], ["c", "bb", "aa"], []])"},
      {"[[1, 1, 2].isSorted(), [2, 1].isSorted(), [4, 5, 4].indexOf(4), [4, 5, 4].lastIndexOf(4)]",
       "[true, false, 0, 2]"},
      {"[[1.5, 2.0].sum(), [].sum(), [duration('1s'), duration('2s')].sum(), ['b', 'a'].min(), [1, 3].max()]",
       R"([3.5, 0, duration("3s"), "a", 3])"},
      {"[sets.contains([1, 2], [2.0]), sets.contains([1], [1, 2]), sets.intersects([1], [2])]",
       "[true, false, false]"},
      {"[sets.equivalent([1, 2, 2], [2, 1]), sets.equivalent([1, 2], [1]), sets.intersects([1, 2], [2])]",
       "[true, false, true]"},
  });
  expect_errors({
      {"[1].slice(0, 2)", "cannot slice"},
      {"lists.range(-1)", "0 or more"},
      {"[1, 'a'].sort()", "cannot sort int with string"},
      {"[1.0, 0.0 / 0.0].sort()", "cannot sort NaN"},
      {"[9223372036854775807, 1].sum()", "overflows"},
  });
}

}  // namespace
}  // namespace muster::cel
