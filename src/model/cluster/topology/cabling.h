#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// A lane's rate in Gb/s, by its generation, such as NDR; 0 for an unknown one.
double lane_rate(std::string_view speed);
/// The generation whose lanes signal at about `rate` Gb/s, or empty.
std::string speed_at(double rate);
/// Sixteen lower-case digits after 0x.
std::string normal_guid(std::string_view digits);

/// Gathers what InfiniBand's tools print, in any order and from both ends of a cable, into a graph.
class Cabling {
 public:
  struct Device {
    bool is_switch = false;
    std::string description;
    std::string guid;
    /// The text has a record of its own for it, and does not only name it as a cable's far end.
    bool has_record = false;
    std::optional<int> lid;
  };
  struct End {
    /// Whatever tells devices apart in this text.
    std::string key;
    int port = 0;
    auto operator<=>(const End&) const = default;
  };

  /// Adds to what is known of the device.
  void describe(const std::string& key, const Device& device);
  /// Both ends are to be described. Where they report different rates, the lower counts.
  void connect(End a, End b, int width, const std::string& speed, const std::string& could_be = "",
               const std::string& state = "");
  /// Takes note of a line that is no record, if it is one of the tool's own error messages.
  void note_stray_line(std::string_view line);

  Graph finish(std::string_view source) const;

 private:
  struct Rate {
    int width = 0;
    std::string speed;
    std::optional<std::string> could_be;
    std::optional<std::string> state;
  };

  std::map<std::string, Port> name_devices(Graph& graph, std::string_view source) const;

  std::map<std::string, Device> devices_;
  std::map<std::pair<End, End>, Rate> cables_;
  Strings complaints_;
};

}  // namespace muster::topology
