#pragma once

#include <sys/socket.h>

#include "base/fd.h"

namespace muster::probe {

inline void set_option(const Fd& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

}  // namespace muster::probe
