#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace muster {

constexpr size_t kMaxHostlistNames = 500'000;

/// Expands Slurm's syntax, such as "rack[0-1]_n[01-04,07],login". Throws InvalidInput, and does so
/// before expanding a list of more than kMaxHostlistNames.
Strings expand_hostlist(std::string_view list);

/// The reverse, in natural order, folding each name's last number: "n[01-04,07]".
std::string compress_hostlist(Strings names);
/// The same, cut short if it is too long for a sentence.
std::string brief_hostlist(const Strings& nodes);

}  // namespace muster
