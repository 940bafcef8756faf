#include <fmt/core.h>

#include <algorithm>

#include "logs/lines/scan.h"
#include "logs/tools/tool_readers.h"

namespace muster {
namespace {

/// Also ibstatus, which heads each port and has its own words for the same states.
class Ibstat {
 public:
  static bool opens(std::string_view text, const Ibstat* open) {
    if (!is_heading(text)) return false;
    const bool is_further_port = text.ends_with(" status:") && !text.ends_with(" port 1 status:");
    return open == nullptr ||
           (!is_further_port && std::ranges::count(open->ports_, name_in(text), &Port::adapter) > 0);
  }

  bool read(std::string_view text) {
    constexpr size_t kMaxPorts = 1024;
    const auto [key, value] = key_and_value(text.substr(0, 200));
    // ibstatus writes "4: ACTIVE".
    const std::string_view state = trim(value.substr(value.find(':') + 1));
    if (is_heading(text)) {
      next_ = {.adapter = name_in(text), .card = name_in(text)};
      if (const auto words = split_words(key); words.size() == 6 && ports_.size() < kMaxPorts)
        ports_.emplace_back(next_).name = fmt::format("port {}", words[4]);
    } else if (key == "ibpanic" || key == "Fatal error") {
      // The adapters from here on were not listed.
      gave_up_ = text.substr(0, 200);
    } else if (key == "System image GUID") {
      next_.card = value;
    } else if (key.starts_with("Port ") && value.empty() && ports_.size() < kMaxPorts) {
      ports_.emplace_back(next_).name = to_lower(key);
    } else if (to_lower(key) == "state" && !ports_.empty() && ports_.back().state.empty()) {
      ports_.back().state = state;
    } else if ((key == "Physical state" || key == "phys state") && !ports_.empty() &&
               ports_.back().physical.empty()) {
      ports_.back().physical = state;
    } else {
      constexpr auto kOthers = std::to_array<std::string_view>(
          {"CA type", "Number of ports", "Firmware version", "Hardware version", "Node GUID", "Rate",
           "Base lid", "LMC", "SM lid", "Capability mask", "Port GUID", "Link layer", "default gid",
           "base lid", "sm lid", "rate", "link_layer"});
      return std::ranges::count(kOthers, key) > 0;
    }
    return true;
  }

  void judge(const std::string& host, Complaints& complaints, Observation& observation) const {
    const auto is_active = [](const Port& port) { return to_lower(port.state) == "active"; };
    observation.started = true;
    observation.complete &= !ports_.empty() && ports_.back().adapter == next_.adapter;
    if (!gave_up_.empty()) {
      observation.complete = false;
      complaints.add_warning(FailureClass::kConfiguration, {.host = host}, gave_up_);
    }
    for (const Port& port : ports_) {
      observation.complete &= !port.physical.empty();
      if (is_active(port) || port.physical.empty()) continue;
      const Site site{.host = host, .device = port.adapter};
      std::string message = fmt::format("{} is {} ({})", port.name, port.state, port.physical);
      const bool is_down = to_lower(port.state) == "down";
      if (!is_down) message += ": no subnet manager has brought it up";
      // A card's second port is often left without a cable.
      const bool is_spare =
          is_down && std::ranges::any_of(ports_, [&](const Port& other) {
            return is_active(other) && (other.card == port.card || port.physical == "Disabled");
          });
      if (is_spare) {
        complaints.add_warning(FailureClass::kNetwork, site, message + ", and may be unused");
      } else {
        complaints.add_fault(FailureClass::kNetwork, site, std::move(message));
      }
    }
    observation.facts["activeRdmaPorts"] = std::to_string(std::ranges::count_if(ports_, is_active));
  }

 private:
  struct Port {
    std::string adapter;
    /// A card's ports may each be an adapter.
    std::string card;
    std::string name;
    std::string state;
    std::string physical;
  };

  static bool is_heading(std::string_view text) {
    return text.starts_with("CA '") || text.starts_with("Infiniband device '");
  }

  static std::string name_in(std::string_view heading) {
    heading.remove_prefix(heading.find('\'') + 1);
    return std::string(heading.substr(0, std::min<size_t>(heading.find('\''), 100)));
  }

  Port next_;
  std::string gave_up_;
  std::vector<Port> ports_;
};

class Mlxlink {
 public:
  static bool opens(std::string_view text, const Mlxlink* /*open*/) { return text == "Operational Info"; }

  bool read(std::string_view text) {
    constexpr auto kKeys = std::to_array<std::string_view>(
        {"State", "Speed", "Width", "Recommendation", "Effective Physical BER", "Symbol BER"});
    const auto [key, value] = key_and_value(text.substr(0, 300));
    if (std::ranges::count(kKeys, key) > 0) fields_.try_emplace(std::string(key), value);
    // Its values stand in one column.
    constexpr size_t kColumn = 30;
    const size_t colon = text.find(" : ");
    return (colon != scan::kNowhere && colon >= kColumn) || text.ends_with(" Info") ||
           text.starts_with("----");
  }

  void judge(const std::string& host, Complaints& complaints, Observation& observation) {
    // What IEEE 802.3 and InfiniBand allow after all correction.
    constexpr double kGreatestErrorRate = 1e-12;
    const auto fault = [&](std::string message) {
      complaints.add_fault(FailureClass::kNetwork, {.host = host}, "mlxlink: " + std::move(message));
    };
    const std::string& advice = fields_["Recommendation"];
    observation.started = true;
    observation.complete &= !advice.empty();
    if (advice.empty()) return;
    observation.facts["linkSpeed"] = fields_["Speed"] + " " + fields_["Width"];
    // InfiniBand sends again what its codes cannot correct, and counts what is left as symbol errors.
    const char* rate = parse_double(fields_["Symbol BER"]) ? "Symbol BER" : "Effective Physical BER";
    if (fields_["State"] != "Active") {
      fault(fmt::format("the link's state is {}. {}", fields_["State"], advice));
    } else if (contains(to_lower(advice), "bad signal integrity")) {
      fault(advice);
    } else if (parse_double(fields_[rate]) > kGreatestErrorRate) {
      fault(fmt::format("its {} is {}, above {}", rate, fields_[rate], kGreatestErrorRate));
    } else if (!advice.starts_with("No issue")) {
      complaints.add_warning(FailureClass::kNetwork, {.host = host}, "mlxlink: " + advice);
    }
  }

 private:
  std::map<std::string, std::string> fields_;
};

}  // namespace

std::unique_ptr<FormatReader> make_ibstat_reader(JobLog& log) {
  return std::make_unique<ToolReader<Ibstat>>(log);
}
std::unique_ptr<FormatReader> make_mlxlink_reader(JobLog& log) {
  return std::make_unique<ToolReader<Mlxlink>>(log);
}

}  // namespace muster
