#pragma once

#include <memory>
#include <string>

#include "node/probe/collective.h"
#include "node/probe/pattern.h"

namespace muster::probe {

class Rank;

/// One rank's end of a group's collectives. They are queued with the work of the device that made it.
class Communicator {
 public:
  virtual ~Communicator() = default;
  /// Float sums, with NCCL's meaning of `count` and of overlapping buffers.
  virtual void run(Collective collective, const Word* send, Word* receive, size_t count) = 0;
  /// What is queued after it starts on all ranks at nearly the same time.
  virtual void barrier() = 0;
  /// Only once all ranks have finished. The destructor never waits for a peer, and so may leak.
  virtual void close() = 0;
};

/// The way that a communicator's data takes.
struct ConnectOptions {
  /// What error records give as the device.
  std::string label;
  /// The CPU's network interface; empty for the default.
  std::string interface;
  /// Every rank talks to every other, and not only along a ring.
  bool all_pairs = false;
};

struct DeviceInfo {
  /// gpu3, or cpu.
  std::string name;
  int index = 0;
  std::string bus;
  std::string model;
};

/// A queue of work on one GPU, or on the CPU. One thread at a time may use it. Calls may return before
/// their work is done, unless they say that they wait; every wait sleeps and is bounded. All throw Failure.
///
/// Pointers from allocate() are not for the host to follow. Counts are in words.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  /// How much a test may allocate, leaving room for the libraries.
  virtual uint64_t usable_bytes() = 0;
  /// Memory is never freed: on a GPU that would wait for collectives which may never end. For the same
  /// reason, all ranks allocate before any of them starts a collective.
  virtual Word* allocate(size_t count) = 0;
  /// Host memory, pinned and close to the device.
  virtual Word* allocate_host(size_t count) = 0;

  virtual void fill(Word* words, size_t count, DataPattern pattern) = 0;
  /// These two add the words that differ to a count, which take_wrong() waits for and resets.
  virtual void check(const Word* words, size_t count, DataPattern pattern) = 0;
  virtual void compare(const Word* words, const Word* expected, size_t count) = 0;
  virtual uint64_t take_wrong() = 0;

  virtual void copy(Word* to, const Word* from, size_t count) = 0;
  /// The host's side must stay as it is until wait() returns.
  virtual void upload(Word* to, const Word* host, size_t count) = 0;
  virtual void download(Word* host, const Word* from, size_t count) = 0;
  /// `peer` is of the same platform, and idle.
  virtual void copy_to_peer(Device& peer, Word* to, const Word* from, size_t count) = 0;

  /// The largest side of a matrix that this kind of device multiplies in a few milliseconds.
  virtual size_t matrix_side() const = 0;
  /// product[j * side + i] is the dot product of row i of `a` and row j of `b`: bfloat16 in, float out.
  virtual void multiply(Word* product, const Word* a, const Word* b, size_t side) = 0;

  virtual void wait() = 0;
  virtual void start_timer() = 0;
  /// Waits, and returns the seconds that the device took since start_timer().
  virtual double stop_timer() = 0;

  /// Called by all ranks of a team together.
  virtual std::unique_ptr<Communicator> connect(Rank& rank, const ConnectOptions& route) = 0;
};

/// Background work gives way to other work on the same GPU.
enum class Priority { kNormal, kBackground };

/// A node's devices of one kind.
class Platform {
 public:
  virtual ~Platform() = default;
  virtual int count() const = 0;
  /// The name and version of the library that runs collectives.
  virtual std::string library() const = 0;
  /// A new queue on a device, which runs alongside its others. From any thread.
  virtual std::unique_ptr<Device> open(int index, Priority priority = Priority::kNormal) = 0;
  /// Called when a test's collectives have ended. True if the same test may run here again, on the same
  /// buffers; false if it should start in a new process.
  virtual bool prepare_for_reuse() { return false; }
};

}  // namespace muster::probe
