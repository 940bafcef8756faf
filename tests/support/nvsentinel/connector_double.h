#pragma once

#include <memory>

#include "base/text.h"

namespace muster::test {

/// Stands in for NVSentinel's platform connector, on a Unix socket.
class ConnectorDouble {
 public:
  /// It refuses calls without `token`, unless that is empty.
  ConnectorDouble(const std::string& socket, const std::string& token = "");
  ~ConnectorDouble();

  /// Each event so far as "NUMBER=VALUE ...", by the field numbers on the wire; without the time.
  Strings events() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster::test
