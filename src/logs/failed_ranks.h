#pragma once

#include <map>
#include <optional>
#include <string>

#include "logs/lines/line.h"
#include "logs/observation.h"

namespace muster {

/// PyTorch's errors name only a rank. torchrun's closing summary tells the host and GPU of each that failed.
class FailedRanks {
 public:
  /// True if the line is part of such a summary.
  bool read(const Line& line);
  /// Remembers which rank made the complaint.
  void note_speaker(const Line& line, std::string message);
  /// Gives a complaint that names no host that of its rank.
  void place(Complaint& complaint) const;

 private:
  static constexpr size_t kMaxKept = 4096;

  /// By source, the host of the entry that is being read.
  std::map<uint64_t, std::string> hosts_;
  std::map<int, Site> sites_;
  /// By message. Before PyTorch 2.2 lines had no rank.
  std::map<std::string, std::optional<int>> speakers_;
};

}  // namespace muster
