#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/enum_names.h"

namespace muster {

/// What carries a collective: the links inside one node, NVLink between nodes, or the NICs.
enum class DataPath { kNode, kNvlink, kNetwork };
constexpr auto names_of(DataPath /*unused*/) {
  return std::to_array<std::string_view>({"node", "nvlink", "network"});
}

/// What a provider has measured on healthy hardware, or what a link's rate allows, with large messages.
struct PublishedFigure {
  DataPath path = DataPath::kNode;
  /// The group sizes that it is a fair measure for.
  int min_nodes = 1;
  std::optional<int> max_nodes;
  std::string metric = "busBandwidthGBps";
  double value = 0;
  /// What was measured, in words.
  std::string system;
  std::string source;

  static void fields(auto& self, auto&& field) {
    field("path", self.path);
    field("minNodes", self.min_nodes);
    field("maxNodes", self.max_nodes);
    field("metric", self.metric);
    // The figure stands under its metric's name, as in the catalog.
    field(self.metric.c_str(), self.value);
    field("system", self.system);
    field("source", self.source);
  }
};

}  // namespace muster
