#pragma once

#include <array>
#include <stdexcept>
#include <string>

#include "base/enum_names.h"

namespace muster::probe {

/// Only kDevice and kCorrupt accuse this node's hardware. See docs/probe.md.
enum class Cause { kDevice, kCorrupt, kWrong, kPeer, kBusy, kSetup, kStall };
constexpr auto names_of(Cause /*unused*/) {
  return std::to_array<std::string_view>({"device", "corrupt", "wrong", "peer", "busy", "setup", "stall"});
}

constexpr int exit_status(Cause cause) {
  if (cause == Cause::kPeer) return 4;
  return cause == Cause::kBusy || cause == Cause::kSetup ? 3 : 1;
}

/// What an error record says. Thrown, it ends the node's test.
struct Failure : std::runtime_error {
  Failure(Cause why, const std::string& message, std::string where = {})
      : std::runtime_error(message), cause(why), device(std::move(where)) {}

  Cause cause;
  /// Empty if it concerns the whole node.
  std::string device;
};

}  // namespace muster::probe
