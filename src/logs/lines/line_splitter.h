#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "logs/lines/line.h"

namespace muster {

/// The rest of a longer line is skipped.
constexpr size_t kMaxLineBytes = size_t{16} << 20;

/// Cuts a stream of UTF-8 into Lines, wherever its chunks end. LF, CRLF and a lone CR each end a line.
class LineSplitter {
 public:
  using Sink = std::function<void(Line&)>;
  explicit LineSplitter(Sink sink) : sink_(std::move(sink)) {}

  void feed(std::string_view text);
  /// Hands over a last line that has no line end. More may be fed afterwards.
  void flush();

  /// How many lines were longer than kMaxLineBytes.
  size_t overlong_lines() const { return overlong_lines_; }

 private:
  void hold(std::string_view piece);
  void end_line(std::string_view text, bool unfinished);
  void deliver(Line line);

  Sink sink_;
  std::string held_;
  std::string cleaned_;
  /// The pieces so far of a line that a container runtime broke up.
  std::string joined_;
  bool after_carriage_return_ = false;
  size_t overlong_lines_ = 0;
};

}  // namespace muster
