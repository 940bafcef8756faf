#pragma once

#include <optional>
#include <string_view>

#include "model/cluster/topology/graph.h"

// Each reader gives nothing if the text is not in its format, and throws InvalidInput, naming `source` and
// the line, for a record that it cannot read.

namespace muster::topology {

/// `ibnetdiscover`, and ibsim's net files, which are a short form of it.
std::optional<Graph> read_ibnetdiscover(std::string_view text, std::string_view source);
/// `ibnetdiscover -p`
std::optional<Graph> read_ibnetdiscover_ports(std::string_view text, std::string_view source);
/// `iblinkinfo`, with or without --line.
std::optional<Graph> read_iblinkinfo(std::string_view text, std::string_view source);
/// `ibqueryerrors`, which lists ports and no node.
std::optional<Graph> read_ibqueryerrors(std::string_view text, std::string_view source);
/// `perfquery`, with or without -x, of one port or of many.
std::optional<Graph> read_perfquery(std::string_view text, std::string_view source);
/// `dump_fts`, `ibroute` and OpenSM's opensm-lfts.dump, which list routes and no node.
std::optional<Graph> read_forwarding(std::string_view text, std::string_view source);

}  // namespace muster::topology
