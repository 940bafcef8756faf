#pragma once

#include "measure/line_splitter.h"
#include "measure/output_reader.h"

namespace muster {

/// An OutputReader that works line by line.
class LineReader : public OutputReader {
 public:
  LineReader() = default;
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  void feed(std::string_view chunk) final { lines_.feed(chunk); }
  Observation finish() final {
    flush();
    return conclude();
  }

  /// For a caller that has cut the output into lines already. It calls `finish` as usual.
  virtual void read(const Line& line) = 0;

 protected:
  virtual Observation conclude() = 0;
  void flush() { lines_.flush(); }

 private:
  LineSplitter lines_{[this](const Line& line) { read(line); }};
};

}  // namespace muster
