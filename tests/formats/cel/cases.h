#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "formats/cel/program.h"

namespace muster::cel {

struct Case {
  std::string_view source;
  std::string_view expected;
};

/// The value of `source` written as CEL, which shows its type too, or "error: " and the message.
std::string outcome(std::string_view source, const Variables& variables = {});

/// Each source has exactly the expected outcome.
void expect_values(std::initializer_list<Case> cases, const Variables& variables = {});
/// Each source fails with a message that holds the expected text.
void expect_errors(std::initializer_list<Case> cases, const Variables& variables = {});

}  // namespace muster::cel
