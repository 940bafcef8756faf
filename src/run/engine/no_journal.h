#pragma once

#include "run/engine/journal.h"

namespace muster {

/// For a run that is never resumed.
class NoJournal final : public Journal {
 public:
  void record(const Run& /*run*/, const Changes& /*changes*/) override {}
  void append_log(const std::string& /*job*/, std::string_view /*text*/) override {}
};

}  // namespace muster
