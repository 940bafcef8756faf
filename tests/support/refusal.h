#pragma once

#include <string>

#include "base/error.h"

namespace muster::test {

/// The message with which `action` refuses its input, or "(accepted)".
template <class Action>
std::string refusal(Action&& action) {
  try {
    action();
  } catch (const InvalidInput& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace muster::test
