#pragma once

#include <sys/types.h>

#include <functional>

namespace muster::test {

/// Polls until `condition` holds. The limit of a minute only keeps a broken test from hanging.
bool eventually(const std::function<bool()>& condition);

/// False also for a zombie.
bool is_running(pid_t pid);

}  // namespace muster::test
