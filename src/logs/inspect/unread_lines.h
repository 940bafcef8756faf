#pragma once

#include <string>

#include "logs/lines/line.h"

namespace muster {

/// A pass covers only what was understood, so this keeps track of the rest.
class UnreadLines {
 public:
  void note(const Line& line, bool understood);
  /// Why the log cannot pass, or nothing. A few lines about a node prove little beside much that is unknown,
  /// unless the log `holds_a_test` or a full report.
  std::string objection(bool holds_a_test) const;

 private:
  size_t read_ = 0;
  size_t unread_ = 0;
  /// A bug report, or `dmesg -t`, whose lines have no stamp. muster reads the parts that matter.
  bool is_dump_ = false;
  /// It quotes every service's log, where some unit has always failed.
  bool in_bug_report_ = false;
  std::string first_unread_;
  std::string first_failure_;
};

}  // namespace muster
