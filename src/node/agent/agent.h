#pragma once

#include "base/text.h"
#include "node/agent/secure_channel.h"

namespace muster {

/// `muster-probe agent --node NAME [--connect HOST:PORT]`: runs the tests that one coordinator asks for,
/// until it says goodbye or is lost. The secret is the first line of standard input, or of --secret-file.
/// Without --connect, the channel is standard input and output. Returns the exit status.
int run_agent(const Strings& arguments);

/// The agent itself, for a program that has a channel of its own: `probe` runs the tests, and `greeting` goes
/// with the hello. Returns what came with the goodbye, which is nothing after an interrupt. Throws
/// CouldNotTest if the coordinator is lost, or is silent for `first_silence` before its welcome.
std::string serve_as_agent(const std::string& node, SecureChannel& channel, const std::string& probe,
                           const std::string& greeting, Duration first_silence);

}  // namespace muster
