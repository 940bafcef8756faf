#include "cases.h"

#include <gtest/gtest.h>

#include "formats/cel/print.h"

namespace muster::cel {

std::string outcome(std::string_view source, const Variables& variables) {
  try {
    return to_source(Program::compile_unchecked(source).evaluate(variables));
  } catch (const Error& error) {
    return std::string("error: ") + error.what();
  }
}

void expect_values(std::initializer_list<Case> cases, const Variables& variables) {
  for (const auto& [source, expected] : cases) EXPECT_EQ(outcome(source, variables), expected) << source;
}

void expect_errors(std::initializer_list<Case> cases, const Variables& variables) {
  for (const auto& [source, expected] : cases) {
    const std::string got = outcome(source, variables);
    EXPECT_TRUE(got.starts_with("error: ") && contains(got, expected))
        << source.substr(0, 200) << "\n gave " << got.substr(0, 200) << "\n not an error with " << expected;
  }
}

}  // namespace muster::cel
