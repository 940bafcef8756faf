#pragma once

#include <string_view>

namespace muster {

std::string_view version();

}  // namespace muster
