#include "run/plan/counters.h"

#include <fmt/core.h>

#include "logs/node/xid.h"

namespace muster {
namespace {

constexpr std::string_view kLinkDowned = "link_downed";

std::optional<int> xid_of(const CounterChange& change) {
  const auto code = change.counter.starts_with("xid") ? parse_int(change.counter.substr(3)) : std::nullopt;
  return code ? std::optional(static_cast<int>(*code)) : std::nullopt;
}

}  // namespace

std::optional<std::vector<CounterChange>> CounterReadings::update(const Strings& nodes,
                                                                  std::string_view output) {
  const Trial group{.nodes = nodes};
  std::map<std::string, Values> read;
  for (std::string_view line : split(output, '\n')) {
    const size_t start = line.find("# muster counter ");
    if (start == std::string_view::npos) continue;
    std::map<std::string_view, std::string> keys;
    for (const std::string_view word : split_words(line.substr(start)))
      keys[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    const std::string* node = node_at(
        group, {.node = static_cast<int>(parse_int(keys["node"]).value_or(-1)), .host = keys["host"]});
    if (const auto value = parse_int(keys["value"]); node != nullptr && value >= 0)
      read[*node][{keys["device"], keys["name"]}] = *value;
  }
  std::optional<std::vector<CounterChange>> changes;
  const Values::key_type all_xids = {"kernel", "xids"};
  for (const std::string& node : nodes) {
    const Values& now = read[node];
    Values& before = nodes_[node];
    if (!now.empty() && !before.empty() && !changes) changes.emplace();
    // A GPU that falls off the bus loses its name, so its old Xids would look new but for their sum.
    const bool new_xids =
        before.contains(all_xids) && now.contains(all_xids) && now.at(all_xids) > before.at(all_xids);
    for (const auto& [key, value] : now) {
      CounterChange change{node, key.first, key.second, value - (before.contains(key) ? before.at(key) : 0)};
      const bool comparable = xid_of(change) ? new_xids : before.contains(key) && key != all_xids;
      if (comparable && change.increase > 0) changes->push_back(std::move(change));
    }
    before = now;
  }
  return changes;
}

bool proves_fault(const CounterChange& change) {
  constexpr int kNvlinkXid = 74;
  const std::optional<int> xid = xid_of(change);
  if (!xid) return change.counter == "eccUncorrected" || change.counter == kLinkDowned;
  return *xid != kNvlinkXid && meaning_of_xid(*xid, "").group == XidGroup::kHardware;
}

std::string describe_change(const CounterChange& change) {
  if (const std::optional<int> xid = xid_of(change)) {
    const std::string_view meaning = xid_has_severity(*xid) ? "NVLink error"
                                     : *xid == 154          ? "recovery action"
                                                            : meaning_of_xid(*xid, "").words;
    return fmt::format("the kernel logged Xid {} ({}) {} during the test", *xid, meaning,
                       count_of(change.increase, "time"));
  }
  if (change.counter == kLinkDowned)
    return fmt::format("its link went down {} during the test", count_of(change.increase, "time"));
  return fmt::format("{} went up by {} during the test", change.counter, change.increase);
}

Strings counter_warnings(std::span<const Job> jobs) {
  constexpr size_t kMostListed = 50;
  std::map<std::tuple<std::string, std::string, std::string>, int64_t> totals;
  for (const Job& job : jobs) {
    if (!job.result || !job.result->counters) continue;
    for (const CounterChange& change : *job.result->counters) {
      // A GPU under full load is meant to run at its power limit.
      if (change.counter != "powerThrottledNs")
        totals[{change.node, change.device, change.counter}] += change.increase;
    }
  }
  Strings lines;
  for (const auto& [key, increase] : totals) {
    const auto& [node, device, counter] = key;
    if (lines.size() < kMostListed)
      lines.push_back(
          fmt::format("{} {}: {}", node, device, describe_change({node, device, counter, increase})));
  }
  if (totals.size() > kMostListed)
    lines.push_back(
        fmt::format("{} more counters moved; -o json lists them by job", totals.size() - kMostListed));
  return lines;
}

}  // namespace muster
