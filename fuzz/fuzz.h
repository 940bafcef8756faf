#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

/// Each fuzz target defines this, and returns 0. An exception that escapes it is a finding.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace muster::fuzz {

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Makes the input a finding unless `holds`.
inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

}  // namespace muster::fuzz
