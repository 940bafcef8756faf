#pragma once

#include <string>

namespace muster {

/// Of this process's environment. Empty if it is not set.
std::string variable(const char* name);
std::string host_name();

}  // namespace muster
