#pragma once

#include <string>

#include "base/fd.h"

namespace muster {

// An address is HOST:PORT, with an IPv6 host in brackets. Sockets are closed on exec and do not delay small
// writes.

/// The host as an address has it.
std::string bracketed(const std::string& host);
std::string host_and_port(const std::string& host, int port);
/// Without the port and the brackets.
std::string host_in(const std::string& address);

/// Port 0 takes a free one. The socket does not block. Throws CouldNotTest.
Fd listen_tcp(const std::string& address);
int local_port(int socket);
/// Empty if nobody is waiting.
Fd accept_tcp(int listener);
/// Gives up after `patience` seconds, or with 0 when the system does. Throws CouldNotTest.
Fd connect_tcp(const std::string& address, int patience = 0);

}  // namespace muster
