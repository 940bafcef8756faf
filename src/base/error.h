#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>

namespace muster {

/// Its message is one text as it stands, or a format and its arguments.
class MusterError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  template <class First, class... Rest>
  MusterError(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : runtime_error(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

/// The user's input or usage is wrong: exit status 2. The message names the cause and the place.
class InvalidInput : public MusterError {
 public:
  using MusterError::MusterError;
};

/// The world kept muster from testing: exit status 3. It blames no hardware.
class CouldNotTest : public MusterError {
 public:
  using MusterError::MusterError;
};

/// Calls `read`, and puts `context` before the message of an InvalidInput that it throws.
decltype(auto) with_context(std::string_view context, auto&& read) {
  try {
    return read();
  } catch (const InvalidInput& error) {
    throw InvalidInput("{}: {}", context, error.what());
  }
}

/// Throws CouldNotTest with `what`, followed by the text of errno.
[[noreturn]] void throw_system_error(std::string_view what);

}  // namespace muster
