#include "model/cluster/topology/infiniband.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <functional>

#include "base/error.h"
#include "formats/doc/parse.h"
#include "model/cluster/topology/cabling.h"
#include "model/cluster/topology/port_counters.h"

namespace muster::topology {
namespace {

/// Descriptions are bytes, in no stated encoding.
struct Pattern : RE2 {
  explicit Pattern(const char* text) : RE2(text, RE2::Latin1) {}
};

/// Gives `read` each line that is not blank or a comment. It returns what it expected if it cannot read one.
void for_each_record(std::string_view text, std::string_view source,
                     const std::function<std::string_view(std::string_view)>& read) {
  int number = 0;
  for (const std::string_view whole : split(text, '\n')) {
    ++number;
    const std::string_view line = trim(whole);
    if (line.empty() || line.starts_with('#')) continue;
    if (const std::string_view expected = read(line); !expected.empty())
      throw InvalidInput("{}: expected {}, found '{}'", place(source, number), expected, line.substr(0, 120));
  }
}

/// A device as ibnetdiscover names it: "S-<guid>" and a description, or in ibsim's files the description
/// alone.
Cabling::Device device_called(const std::string& id, const std::string& comment) {
  static const Pattern guid_pattern("([SHR])-([0-9a-fA-F]{1,16})");
  static const Pattern quoted(R"re("(.*)")re");
  static const Pattern lid_pattern(R"re(" (?:\w+ port 0 )?lid (\d{1,5})\b)re");
  std::string kind;
  std::string digits;
  Cabling::Device device;
  const bool has_guid = RE2::FullMatch(id, guid_pattern, &kind, &digits);
  if (!RE2::PartialMatch(comment, quoted, &device.description) && !has_guid) device.description = id;
  if (int lid = 0; RE2::PartialMatch(comment, lid_pattern, &lid) && lid > 0) device.lid = lid;
  device.is_switch = kind == "S";
  if (has_guid) device.guid = normal_guid(digits);
  return device;
}

/// "4xNDR" after the description, or ibsim's masks, such as "w=2 s=4".
std::pair<int, std::string> rate_in(const std::string& comment) {
  static const Pattern spelled(R"(\b(\d{1,2})x(\w+))");
  static const Pattern width_mask(R"(\bw=(\d{1,2})\b)");
  static const Pattern speed_mask(R"(\bs=(\d)\b)");
  static const std::map<int, int> widths = {{1, 1}, {2, 4}, {4, 8}, {8, 12}, {16, 2}};
  const std::string tail = comment.substr(comment.rfind('"') + 1);
  std::pair<int, std::string> rate;
  if (RE2::PartialMatch(tail, spelled, &rate.first, &rate.second)) return rate;
  int mask = 0;
  if (RE2::PartialMatch(tail, width_mask, &mask) && widths.contains(mask)) rate.first = widths.at(mask);
  if (RE2::PartialMatch(tail, speed_mask, &mask) && !contains(tail, "e=")) rate.second = speed_at(2.5 * mask);
  return rate;
}

/// Before the subnet manager has run, all LIDs are alike.
std::string key_by_lid(int lid, const std::string& description) {
  constexpr int kFirstMulticastLid = 0xc000;
  return lid > 0 && lid < kFirstMulticastLid ? fmt::format("lid{}", lid) : std::string(trim(description));
}

}  // namespace

std::optional<Graph> read_ibnetdiscover(std::string_view text, std::string_view source) {
  static const Pattern sign(R"((?m)^[ \t]*(?:(?:Switch|Ca|Hca)[ \t]+\d+[ \t]+"|(?:switch|ca)guid=0x))");
  static const Pattern header(R"re((Switch|Ca|Hca|Rt)\s+\d+\s+"([^"]+)"(.*))re");
  static const Pattern header_start(R"(^(?:Switch|Ca|Hca|Rt)\b)");
  static const Pattern cable(R"re(\[(\d{1,3})\][^"]*"([^"]+)"\[(\d{1,3})\](.*))re");
  if (!RE2::PartialMatch(text, sign)) return std::nullopt;
  Cabling cabling;
  std::string current;
  for_each_record(text, source, [&](std::string_view line) -> std::string_view {
    std::string kind;
    std::string comment;
    Cabling::End near{current};
    Cabling::End far;
    if (line.starts_with('[')) {
      if (current.empty()) return "a Switch or Ca line before its ports";
      if (!RE2::FullMatch(line, cable, &near.port, &far.key, &far.port, &comment))
        return R"(a port, such as [1] "S-<guid>"[7] # "leaf1" lid 3 4xNDR)";
      cabling.describe(far.key, device_called(far.key, comment));
      const auto [width, speed] = rate_in(comment);
      cabling.connect(near, far, width, speed);
    } else if (RE2::FullMatch(line, header, &kind, &current, &comment)) {
      Cabling::Device device = device_called(current, comment);
      device.is_switch = kind == "Switch";
      device.has_record = true;
      cabling.describe(current, device);
    } else if (RE2::PartialMatch(line, header_start)) {
      return R"(a device, such as Switch 64 "S-<guid>" # "leaf1")";
    } else {
      cabling.note_stray_line(line);
    }
    return {};
  });
  return cabling.finish(source);
}

std::optional<Graph> read_ibnetdiscover_ports(std::string_view text, std::string_view source) {
  static const Pattern sign(R"((?m)^[ \t]*(?:CA|SW)[ \t]+\d+[ \t]+\d+[ \t]+0x)");
  static const Pattern near_end(
      R"((CA|SW|RT)\s+\d+\s+(\d{1,3})\s+0x([0-9a-fA-F]{1,16})\s+(\S+)\s+(\S+)\s+(.*))");
  static const Pattern far_end(
      R"(-\s+(CA|SW|RT)\s+\d+\s+(\d{1,3})\s+0x([0-9a-fA-F]{1,16})\s+\(\s*'(.*)'\s+-\s+'(.*)'\s*\))");
  static const Pattern unplugged("'(.*)'");
  if (!RE2::PartialMatch(text, sign)) return std::nullopt;
  Cabling cabling;
  for_each_record(text, source, [&](std::string_view line) -> std::string_view {
    if (!line.starts_with("CA") && !line.starts_with("SW") && !line.starts_with("RT")) {
      cabling.note_stray_line(line);
      return {};
    }
    std::array<std::string, 2> kinds;
    std::array<std::string, 2> descriptions;
    std::array<Cabling::End, 2> ends;
    std::string width;
    std::string speed;
    std::string rest;
    const bool has_near =
        RE2::FullMatch(line, near_end, &kinds[0], &ends[0].port, &ends[0].key, &width, &speed, &rest);
    const bool has_far = RE2::FullMatch(rest, far_end, &kinds[1], &ends[1].port, &ends[1].key,
                                        &descriptions[0], &descriptions[1]);
    if (!has_near || (!has_far && !RE2::FullMatch(rest, unplugged, &descriptions[0])))
      return "a port, such as CA 5 1 0x<guid> 4x NDR - SW 3 1 0x<guid> ( 'n1 mlx5_0' - 'leaf1' )";
    for (size_t i = 0; i < (has_far ? 2U : 1U); ++i)
      cabling.describe(ends[i].key, {kinds[i] == "SW", descriptions[i], normal_guid(ends[i].key), i == 0});
    const auto lanes = parse_int(width.substr(0, std::min<size_t>(width.find('x'), 2)));
    if (has_far) cabling.connect(ends[0], ends[1], static_cast<int>(lanes.value_or(0)), speed);
    return {};
  });
  return cabling.finish(source);
}

std::optional<Graph> read_iblinkinfo(std::string_view text, std::string_view source) {
  static const Pattern header(R"((Switch|CA):?\s+(?:0x([0-9a-fA-F]{1,16})\s+)?(.*):)");
  static const Pattern row(
      R"re((?:0x([0-9a-fA-F]{1,16})\s+)?(?:"(.*)"\s+)?(\d{1,5})\s+(\d{1,3})\[[^\]]*\]\s*==\((.*)\)==>\s*(.*))re");
  static const Pattern rate(R"((\d{1,2})X\s+([0-9.]+) Gbps)");
  static const Pattern far_end(
      R"re(^(?:0x([0-9a-fA-F]{1,16})\s+)?(\d{1,5})\s+(\d{1,3})\[[^\]]*\]\s*"(.*)")re");
  static const Pattern better(R"re(" *\( *Could be ([^()"]{0,80}[^()" ])[^"]*$)re");
  static const Pattern inactive("(Initialize|Init|Armed)/");
  if (!contains(text, ")==>")) return std::nullopt;
  Cabling cabling;
  Cabling::Device current;
  std::map<std::string, int> rows_of;
  for_each_record(text, source, [&](std::string_view line) -> std::string_view {
    std::string kind;
    std::string guid;
    std::string description;
    std::string state;
    std::string rest;
    int lid = 0;
    Cabling::End near;
    Cabling::End far;
    if (RE2::FullMatch(line, header, &kind, &guid, &description)) {
      current = {kind == "Switch", description, guid.empty() ? "" : normal_guid(guid), true};
      return {};
    }
    if (!RE2::FullMatch(line, row, &guid, &description, &lid, &near.port, &state, &rest)) {
      cabling.note_stray_line(line);
      return contains(line, "==(")
                 ? R"(a port, such as 3 1[  ] ==( 4X 106.25 Gbps Active/ LinkUp)==> 5 1[  ] "n1")"
                 : "";
    }
    Cabling::Device device = description.empty() ? current : Cabling::Device{false, description, "", true};
    if (!guid.empty()) device.guid = normal_guid(guid);
    near.key = key_by_lid(lid, device.description);
    // With --line nothing says what a device is, but only a switch has several ports under one LID.
    device.is_switch |= !description.empty() && near.key.starts_with("lid") && ++rows_of[near.key] > 1;
    if (near.key.starts_with("lid")) device.lid = lid;
    cabling.describe(near.key, device);
    if (contains(state, "Down/")) return {};
    if (!RE2::PartialMatch(rest, far_end, &guid, &lid, &far.port, &description)) return "the port's far end";
    far.key = key_by_lid(lid, description);
    cabling.describe(far.key, {false, description, guid.empty() ? "" : normal_guid(guid)});
    int width = 0;
    double gigabits = 0;
    RE2::PartialMatch(state, rate, &width, &gigabits);
    std::string could_be;
    std::string phase;
    RE2::PartialMatch(rest, better, &could_be);
    RE2::PartialMatch(state, inactive, &phase);
    cabling.connect(near, far, width, contains(state, "FDR10") ? "FDR10" : speed_at(gigabits), could_be,
                    phase);
    return {};
  });
  return cabling.finish(source);
}

std::optional<Graph> read_ibqueryerrors(std::string_view text, std::string_view source) {
  static const Pattern sign(R"((?m)^[ \t]*(?:Errors for (?:0x|")|## Summary: \d+ nodes checked))");
  static const Pattern header(R"re(Errors for (?:0x[0-9a-fA-F]+ )?"(.*)")re");
  static const Pattern row(R"(GUID 0x([0-9a-fA-F]{1,16}) port (\d{1,3}): (.*))");
  // `ibqueryerrors -r` adds each port's link as iblinkinfo prints it, so this reader is asked first.
  if (!RE2::PartialMatch(text, sign)) return std::nullopt;
  Graph graph{.basis = Basis::kCables};
  graph.counter_readings = 1;
  std::string description;
  for_each_record(text, source, [&](std::string_view line) -> std::string_view {
    PortErrors errors{.description = description};
    if (RE2::FullMatch(line, header, &description) || !line.starts_with("GUID") ||
        contains(line, " port ALL:"))
      return {};
    if (!RE2::FullMatch(line, row, &errors.id, &errors.port, &errors.counters))
      return "counters, such as GUID 0x<guid> port 3: [SymbolErrorCounter == 12]";
    errors.id = normal_guid(errors.id);
    graph.port_errors.push_back(std::move(errors));
    return {};
  });
  return graph;
}

std::optional<Graph> read_perfquery(std::string_view text, std::string_view source) {
  static const Pattern header(R"(# Port (?:extended )?counters: Lid (\d{1,5}) port (\d{1,3})\b)");
  static const Pattern row(R"((\w+):\.*(\d+))");
  if (!RE2::PartialMatch(text, header)) return std::nullopt;
  Graph graph{.basis = Basis::kCables};
  graph.counter_readings = 1;
  for (const std::string_view line : split(text, '\n')) {
    std::string name;
    std::string value;
    if (int port = 0; RE2::PartialMatch(line, header, &value, &port)) {
      graph.port_errors.push_back({"lid" + value, "lid " + value, port});
    } else if (RE2::FullMatch(trim(line), row, &name, &value) && is_error_counter(name)) {
      if (graph.port_errors.empty())
        throw InvalidInput("{}: counters come before their port's heading", source);
      std::string& counters = graph.port_errors.back().counters;
      if (value != "0") counters += fmt::format("{}[{} == {}]", counters.empty() ? "" : " ", name, value);
    }
  }
  return graph;
}

std::optional<Graph> read_forwarding(std::string_view text, std::string_view source) {
  if (!contains(text, "Unicast lids [")) return std::nullopt;
  Graph graph{.basis = Basis::kCables};
  graph.forwarding = with_context(source, [&] { return read_forwarding_tables(text); });
  return graph;
}

}  // namespace muster::topology
