#pragma once

#include <array>

namespace muster {

/// What the keeper needs, prepared before fork() since it may not allocate afterwards.
struct KeeperTask {
  const char* program;
  char* const* arguments;
  char* const* environment;
  /// The child's descriptors 0 to 3; the last may be -1.
  std::array<int, 4> descriptors;
  /// A socket to the owner. The keeper writes two ints to it: errno of starting the child (0 on
  /// success), then, once every descendant is gone, the child's wait status. Its closing means "stop".
  int lifeline;
  int linger_ms;
  int grace_ms;
};

/// The body of the keeper process. See Process.
[[noreturn]] void run_keeper(const KeeperTask& task);

}  // namespace muster
