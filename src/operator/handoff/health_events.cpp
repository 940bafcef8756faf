#include "operator/handoff/health_events.h"

#include <fmt/core.h>

#include <cctype>

namespace muster::handoff {
namespace {

/// A check of its own for each category, since a healthy event clears all that its check has raised.
std::string check_name(const std::string& category) {
  std::string name = "Muster";
  bool begins_word = true;
  for (const unsigned char c : category) {
    if (std::isalnum(c) != 0) name += static_cast<char>(begins_word ? std::toupper(c) : c);
    begins_word = std::isalnum(c) == 0;
  }
  return name;
}

nvsentinel::HealthEvent event_for(const Hold& hold) {
  nvsentinel::HealthEvent event{.node = hold.node,
                                .check = check_name(hold.category),
                                .healthy = hold.released,
                                .fatal = !hold.released,
                                .message = hold.released ? "no longer convicted" : hold.message,
                                .details = {{"category", hold.category}}};
  if (hold.released) return event;
  event.advice = nvsentinel::Advice::kContactSupport;
  event.codes.emplace_back(name_of(hold.reason));
  if (!hold.device.empty()) event.details["device"] = hold.device;
  return event;
}

}  // namespace

void send_health_events(const nvsentinel::Connector& connector, const Holds& holds) {
  std::vector<nvsentinel::HealthEvent> events;
  std::string key;
  for (const Hold& hold : holds) {
    events.push_back(event_for(hold));
    key += fmt::format("{} {} {} {}\n", hold.node, hold.category, since_epoch(hold.since).count(),
                       hold.released);
  }
  nvsentinel::send(connector, events, key);
}

}  // namespace muster::handoff
