#pragma once

#include <string>

#include "base/process.h"

namespace muster::test {

/// Runs `lab/NAME arguments`, and gives its standard output. Fails the test if that fails.
std::string lab(const std::string& name, const Strings& arguments);

/// For SetUp, which returns at once if this is false: the lab is not up, and the test has been skipped, or
/// failed if MUSTER_REQUIRE_LABS is 1. `needs` says what it takes to bring it up.
bool require_lab(const std::string& name, const std::string& needs);

}  // namespace muster::test
