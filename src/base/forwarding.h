#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

// InfiniBand switches' unicast forwarding tables, which say by which port a packet for each LID leaves.

namespace muster {

/// By the switch's GUID, as 0x and sixteen digits: two hexadecimal digits for each LID.
using ForwardingTables = std::map<std::string, std::string>;

/// Reads the output of `dump_fts` and `ibroute`, OpenSM's opensm-lfts.dump, and what `condense_tables`
/// writes. It is empty if the text is none of those. Throws InvalidInput with the line's number.
ForwardingTables read_forwarding_tables(std::string_view text);

/// As lines of bounded length. A large subnet's dump has millions of its own.
Strings condense_tables(const ForwardingTables& tables);

/// `table` is one switch's.
std::optional<int> port_towards(const std::string& table, int lid);

}  // namespace muster
