#pragma once

#include <functional>
#include <map>
#include <string>

#include "logs/lines/line.h"

namespace muster {

/// The most that is held of reports which have to be parsed whole.
constexpr size_t kMaxReportBytes = size_t{64} << 20;
/// How many hosts' reports may be mixed in one log.
constexpr size_t kMaxReportSources = 32768;

/// Picks JSON objects out of a log: each starts a line, and other text may lie around and between its lines.
class JsonCollector {
 public:
  struct Object {
    std::string text;
    std::string host;
    /// False if it was cut off, or passed kMaxReportBytes.
    bool whole = false;
  };
  using Sink = std::function<void(const Object&)>;

  explicit JsonCollector(Sink sink) : sink_(std::move(sink)) {}

  /// True if the line is part of an object.
  bool read(const Line& line);
  void finish();

 private:
  struct OpenObject {
    Object object;
    size_t depth = 0;
  };
  using OpenObjects = std::map<uint64_t, OpenObject>;

  /// Takes text off `text` up to the object's end.
  void append(OpenObjects::iterator open, std::string_view& text);
  void close(OpenObjects::iterator open, bool whole);

  Sink sink_;
  OpenObjects open_;
  size_t held_bytes_ = 0;
};

}  // namespace muster
