#include "base/error.h"

#include <cerrno>
#include <cstring>
#include <string>

namespace muster {

void throw_system_error(std::string_view what) {
  const int code = errno;
  throw CouldNotTest(std::string(what) + ": " + std::strerror(code));
}

}  // namespace muster
