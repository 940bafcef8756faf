#pragma once

#include "base/text.h"

namespace muster::probe {

/// The whole of `muster-probe WORDS`. Returns the exit status, or ends the process with it.
int run_probe(const Strings& words);

}  // namespace muster::probe
