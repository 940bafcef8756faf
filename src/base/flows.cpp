#include "base/flows.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace muster {
namespace {

constexpr int kGreatestPort = 65535;
constexpr size_t kMostHops = 16;

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

bool is_mode(std::string_view word) { return word.size() == 1 && contains("lbfw", word); }

}  // namespace

std::string write_orders(const FlowOrders& orders) {
  std::string text = fmt::format("{} {} {} {:d}", orders.trace_interval.count(), orders.load_time.count(),
                                 orders.slots, orders.watches);
  for (const FlowOrder& flow : orders.flows) {
    text += fmt::format(";{} {} {} {} {} {}", format_ipv4(flow.from), format_ipv4(flow.to), flow.node,
                        flow.port, static_cast<char>(flow.mode), flow.amount);
  }
  return text;
}

FlowOrders read_orders(std::string_view text) {
  constexpr int kMost = 1 << 20;
  std::string_view words = take_until(text, ';');
  const auto refuse = [] { throw InvalidInput("{} is malformed; muster sets it", kFlowsVariable); };
  const auto number = [&](int most) {
    const int64_t value = parse_int(take_until(words, ' ')).value_or(-1);
    if (value < 0 || value > most) refuse();
    return static_cast<int>(value);
  };
  const auto address = [&] {
    const std::optional<Ipv4> value = parse_ipv4(take_until(words, ' '));
    if (!value) refuse();
    return *value;
  };
  const auto mode = [&] {
    const std::string_view word = take_until(words, ' ');
    if (!is_mode(word)) refuse();
    return static_cast<FlowMode>(word[0]);
  };
  FlowOrders orders{Duration(number(kMost)), Duration(number(kMost)), number(kMost), number(1) == 1};
  while (!(words = take_until(text, ';')).empty())
    orders.flows.push_back(
        {address(), address(), number(kMost), number(kGreatestPort), mode(), number(kMost)});
  return orders;
}

std::string write_flow(const FlowResult& flow) {
  std::string line = fmt::format("# muster flow from={} to={} port={} mode={} hops=", format_ipv4(flow.from),
                                 format_ipv4(flow.to), flow.port, static_cast<char>(flow.mode));
  for (size_t i = 0; i < flow.hops.size(); ++i) {
    if (i > 0) line += ',';
    line += flow.hops[i] == 0 ? "*" : format_ipv4(flow.hops[i]);
  }
  if (flow.mode != FlowMode::kLight)
    line += fmt::format(" mbps={:.5g} limited={:d} loaded={:d}", flow.megabits, flow.limited, flow.loaded);
  return line += fmt::format(" queueUs={} sent={} lost={}", flow.queue_us, flow.sent, flow.lost);
}

bool read_flow(std::string_view words, FlowResult& flow) {
  flow = {.hops = std::move(flow.hops), .lost = -1};
  flow.hops.clear();
  while (!words.empty()) {
    std::string_view value = take_until(words, ' ');
    const std::string_view key = take_until(value, '=');
    const auto number = [&] { return std::max<int64_t>(-1, parse_int(value).value_or(-1)); };
    if (key == "from" || key == "to") (key == "to" ? flow.to : flow.from) = parse_ipv4(value).value_or(0);
    if (key == "sent" || key == "lost") (key == "sent" ? flow.sent : flow.lost) = number();
    if (key == "limited" || key == "loaded") (key == "loaded" ? flow.loaded : flow.limited) = value == "1";
    if (key == "port") flow.port = static_cast<int>(std::min<int64_t>(number(), kGreatestPort));
    if (key == "mode" && is_mode(value)) flow.mode = static_cast<FlowMode>(value[0]);
    if (key == "queueUs") flow.queue_us = number();
    if (key == "mbps") flow.megabits = std::max(0.0, parse_double(value).value_or(0));
    while (key == "hops" && !value.empty() && flow.hops.size() < kMostHops)
      flow.hops.push_back(parse_ipv4(take_until(value, ',')).value_or(0));
  }
  return flow.from != 0 && flow.to != 0 && flow.port > 0 && flow.lost >= 0 && flow.lost <= flow.sent;
}

}  // namespace muster
