#pragma once

#include <cstddef>
#include <cstdint>

// The C interface of the Gloo plug-in. It has its own C++ library, so no object or exception crosses.

extern "C" {

struct MusterGlooGroup;

/// A function that can fail returns null on success, and otherwise a message that is valid until the
/// thread's next call. A group is used by one thread at a time, and lives until the process ends.
struct MusterGloo {
  /// Uses `interface`, or if that is empty the numeric `address`.
  const char* (*create)(MusterGlooGroup** group, int rank, int ranks, const char* interface,
                        const char* address, int64_t timeout_ms);
  /// Prepares for one peer, and gives the bytes that the peer must pass to connect().
  const char* (*listen)(MusterGlooGroup* group, int peer, const char** address, size_t* size);
  /// Blocks until the peer does the same, so all ranks connect to their peers in ascending order.
  const char* (*connect)(MusterGlooGroup* group, int peer, const char* address, size_t size);
  /// `collective` is a muster::probe::Collective. Alltoall needs all peers; the others, the two neighbours.
  const char* (*run)(MusterGlooGroup* group, int collective, const void* send, void* receive, size_t count);
  /// Needs the peers that are a power of two away.
  const char* (*barrier)(MusterGlooGroup* group);
};

/// The name changes with the interface.
const MusterGloo* muster_gloo_1();
}
