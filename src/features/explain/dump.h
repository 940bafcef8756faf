#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "features/explain/pickle.h"

namespace muster::explain {

/// What is kept of one rank's Flight Recorder dump: the entries around its oldest unfinished one.
struct Dump {
  using Members = std::shared_ptr<const std::vector<int>>;

  struct Group {
    std::string name;
    std::string description;
    /// Equal lists are one object. Null for Gloo, which lists none.
    Members members;
    /// The number of the last collective that the rank has queued in it.
    int64_t last_collective = 0;
  };

  struct Call {
    /// Such as all_reduce or send.
    std::string operation;
    /// Of a send or receive: the other rank's place in the group.
    std::optional<int> peer;
    /// Such as "1024 Float"; empty where ranks may differ by right.
    std::string size;

    auto operator<=>(const Call&) const = default;
  };

  enum class State : uint8_t { kQueued, kStarted, kFinished };

  struct Entry {
    uint32_t group = 0;
    uint32_t call = 0;
    /// Among the group's collectives, or among its sends and receives.
    int64_t number = 0;
    State state = State::kQueued;
  };

  std::vector<Group> groups;
  std::vector<Call> calls;
  std::vector<Entry> entries;
  /// The oldest of the entries that is unfinished.
  std::optional<size_t> pending;
  /// The backend marks a failed operation as it does a finished one, so the last entry may have failed.
  bool hides_failure = false;
  /// The program's own frame of the pending entry, or else of the last.
  std::string call_site;
  /// When the last entry was made, in nanoseconds.
  int64_t last_time = 0;
  /// The size of the default group, if it is listed.
  int world = 0;
};

constexpr int kMaxRanks = 1 << 20;

/// Whether a frame in this file is PyTorch's or Python's, and not the program's.
bool is_library_file(std::string_view path);

class DumpReader {
 public:
  /// How many entries are kept on each side of the pending one.
  static constexpr size_t kKeptEntries = 128;

  /// From a pickle or JSON. Nothing if it holds something else. Throws CutOff or InvalidInput.
  std::optional<Dump> read(std::string_view bytes);

 private:
  Pickle pickle_;
  /// By the text that lists them.
  std::map<std::string, Dump::Members, std::less<>> members_;
};

}  // namespace muster::explain
