#pragma once

#include "base/text.h"

namespace muster {

/// `muster-probe agent --node NAME [--connect HOST:PORT]`: runs the tests that one coordinator asks for,
/// until it says goodbye or is lost. The secret is the first line of standard input, or of --secret-file.
/// Without --connect, the channel is standard input and output. Returns the exit status.
int run_agent(const Strings& arguments);

}  // namespace muster
