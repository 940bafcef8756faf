#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/text.h"
#include "node/probe/failure.h"

namespace muster::probe {

[[noreturn]] inline void throw_malformed() {
  throw Failure(Cause::kSetup, "a peer's message is malformed; do all nodes run the same muster-probe?");
}

/// Plain structs travel as their bytes: every machine that has CUDA is little-endian and 64-bit.
template <class T>
  requires std::is_trivially_copyable_v<T>
std::string pack(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
  requires std::is_trivially_copyable_v<T>
T unpack(std::string_view bytes) {
  if (bytes.size() != sizeof(T)) throw_malformed();
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

inline std::string pack_list(const Strings& items) {
  std::string bytes;
  for (const std::string& item : items) bytes += pack(static_cast<uint32_t>(item.size())) + item;
  return bytes;
}

inline Strings unpack_list(std::string_view bytes) {
  Strings items;
  while (!bytes.empty()) {
    const auto size = unpack<uint32_t>(bytes.substr(0, sizeof(uint32_t)));
    bytes.remove_prefix(sizeof size);
    if (size > bytes.size()) throw_malformed();
    items.emplace_back(bytes.substr(0, size));
    bytes.remove_prefix(size);
  }
  return items;
}

}  // namespace muster::probe
