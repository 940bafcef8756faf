#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "features/explain/evidence.h"

namespace muster::explain {

/// Picks NCCL RAS's replies in text out of a log's lines.
class RasTextReader {
 public:
  explicit RasTextReader(std::vector<RasReply>& replies) : replies_(replies) {}

  /// `text` is trimmed. True if the line is part of a reply.
  bool read(std::string_view text, const std::string& file, int64_t line);
  void finish();

 private:
  bool read_table(std::string_view text);

  std::vector<RasReply>& replies_;
  bool open_ = false;
  /// By the number of a group of communicators, their size.
  std::map<int, int> sizes_;
  bool spans_job_ = false;
  bool lists_missing_ = false;
  /// Of the mismatch that is being read.
  std::string operation_;
  int64_t count_ = 0;
  int64_t most_ = 0;
  std::vector<std::pair<RasProcess*, int64_t>> listed_;
};

/// Nothing if `json` is something else.
std::optional<RasReply> read_ras_json(std::string json, const std::string& file);

/// Asks the RAS service at `address`, from the node that `launcher` starts a command on; from here if it is
/// empty. Throws CouldNotTest.
std::string ask_ras(const std::string& address, Strings launcher);

}  // namespace muster::explain
