#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>
#include <sstream>
#include <utility>

#include "base/encoding.h"
#include "cases.h"
#include "formats/cel/print.h"

namespace muster::cel {
namespace {

/// Checks `property` on 300 inputs, the same ones in every run.
template <class Property>
void holds(Property property) {
  const rc::detail::TestParams params{.seed = 20240229, .maxSuccess = 300};
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

/// Text from few characters, so that parts of it repeat.
std::string text_from(const std::vector<uint8_t>& choices) {
  constexpr std::u32string_view kAlphabet = U"aab\"\\\n\x01\u0085é€🚀";
  std::string text;
  for (const uint8_t choice : choices) append_utf8(text, kAlphabet[choice % kAlphabet.size()]);
  return text;
}

TEST(Properties, IntegerArithmeticIsExactOrAnError) {
  __extension__ using Wide = __int128;
  holds([](int64_t a, int64_t b) {
    const std::pair<const char*, Wide> results[] = {
        {"a + b", Wide{a} + b}, {"a - b", Wide{a} - b}, {"a * b", Wide{a} * b}};
    for (const auto& [source, exact] : results) {
      const std::string got = outcome(source, {{"a", a}, {"b", b}});
      const auto narrow = static_cast<int64_t>(exact);
      RC_ASSERT(contains(got, "overflows") == (narrow != exact));
      if (narrow == exact) RC_ASSERT(got == std::to_string(narrow));
    }
  });
}

TEST(Properties, IntsAndUintsAreOnOneNumberLine) {
  holds([](int64_t a, uint64_t b) {
    const Value expected = Value::List{std::cmp_less(a, b), std::cmp_equal(a, b), std::cmp_less_equal(b, a)};
    RC_ASSERT(outcome("[a < b, a == b, b <= a]", {{"a", a}, {"b", b}}) == to_source(expected));
  });
}

TEST(Properties, AValueWrittenAsSourceOrAsAStringReadsBack) {
  holds([](int64_t whole, uint64_t bits, const std::vector<uint8_t>& choices) {
    const auto real = std::bit_cast<double>(bits);
    RC_PRE(!std::isnan(real));
    const Timestamp time = {whole % 62'135'596'800, static_cast<int32_t>(bits % 1'000'000'000)};
    const Variables variables = {
        {"v", Value::List{whole, bits, real, time, Value::duration(whole), text_from(choices),
                          Value::bytes({choices.begin(), choices.end()})}}};
    RC_ASSERT(outcome("v == " + to_source(variables.at("v")), variables) == "true");
    RC_ASSERT(outcome("cel.bind(s, v.slice(0, 5).map(x, string(x)), v.slice(0, 5) == "
                      "[int(s[0]), uint(s[1]), double(s[2]), timestamp(s[3]), duration(s[4])])",
                      variables) == "true");
  });
}

TEST(Properties, StringFunctionsAgreeWithEachOther) {
  holds([](const std::vector<uint8_t>& text, uint8_t part) {
    const Variables variables = {
        {"s", text_from(text)}, {"p", text_from({part})}, {"n", static_cast<int>(text.size())}};
    for (const char* law :
         {"size(s) == n", "s.split(p).join(p) == s", "s.split(p).join('--') == s.replace(p, '--')",
          "s.reverse() == s.split('').reverse().join()", "s.indexOf(p) == s.split('').indexOf(p)",
          "s.lastIndexOf(p) == s.split('').lastIndexOf(p)",
          "s.substring(0, n / 2) + s.substring(n / 2) == s"}) {
      RC_ASSERT(outcome(law, variables) == "true");
    }
  });
}

TEST(Properties, ATermThatDecidesWinsWhereverErrorsStand) {
  holds([](const std::vector<uint8_t>& choices) {
    Strings terms = {"false"};
    for (size_t i = 0; i < choices.size() % 6; ++i)
      terms.push_back(Strings{"true", "false", "[][0]"}[choices[i] % 3]);
    const std::string expected = contains(terms, "true")    ? "true"
                                 : contains(terms, "[][0]") ? "error"
                                                            : "false";
    RC_ASSERT(outcome(join(terms, " || ")).starts_with(expected));
    RC_ASSERT(outcome("!(!" + join(terms, " && !") + ")").starts_with(expected));
  });
}

TEST(Properties, ADamagedExpressionGivesAValueOrAnErrorWithAPlace) {
  holds([](const std::vector<uint8_t>& edits) {
    std::string source =
        R"([{'a': 1.5e3}, {?"b": [0x2u][?0]}].exists(i, m, has(m.a) ? -m.a < i : r'\d'.matches('é')))";
    for (size_t i = 0; i + 1 < std::min<size_t>(edits.size(), 6); i += 2) {
      source[edits[i] % source.size()] = source[edits[i + 1] % source.size()];
    }
    const std::string got = outcome(source);
    RC_ASSERT(!got.starts_with("error") || got.starts_with("error: column "));
    RC_ASSERT(printable(got) == got);
  });
}

}  // namespace
}  // namespace muster::cel
