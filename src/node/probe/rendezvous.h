#pragma once

#include <map>
#include <string>

#include "base/fd.h"
#include "base/units.h"
#include "node/probe/place.h"

namespace muster::probe {

struct HostAndPort {
  std::string host;
  std::string port;
};

/// Reads HOST:PORT or [IPv6]:PORT. Throws InvalidInput.
HostAndPort parse_endpoint(const std::string& text);

/// Makes the star of TCP connections for a group that has no agents: on node 0 one to every other node,
/// elsewhere one to node 0. The nodes may start in any order. Throws Failure.
std::map<int, Fd> rendezvous(const HostAndPort& endpoint, const Place& place, Duration timeout);

}  // namespace muster::probe
