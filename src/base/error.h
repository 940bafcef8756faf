#pragma once

#include <stdexcept>
#include <string_view>

namespace muster {

/// The user's input or usage is wrong: exit status 2. The message names the cause and the place.
class InvalidInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The world kept muster from testing: exit status 3. It blames no hardware.
class CouldNotTest : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws CouldNotTest with `what`, followed by the text of errno.
[[noreturn]] void throw_system_error(std::string_view what);

}  // namespace muster
