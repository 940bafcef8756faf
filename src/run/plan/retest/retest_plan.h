#pragma once

#include <vector>

#include "run/plan/retest/conviction.h"

namespace muster::retest {

/// One choice of partners.
struct Attempt {
  /// They run at once.
  std::vector<Strings> groups;
  /// The same partners without the convicted node, which tells their fault from its own. May be empty.
  Strings control;

  static void fields(auto& self, auto&& field) {
    field("groups", self.groups);
    field("control", self.control);
  }
};

struct Retest {
  Conviction conviction;
  /// A later one runs only if those before it leave the matter open.
  std::vector<Attempt> attempts;

  static void fields(auto& self, auto&& field) {
    field("conviction", self.conviction);
    field("attempts", self.attempts);
  }
};

}  // namespace muster::retest
