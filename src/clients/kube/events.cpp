#include "clients/kube/events.h"

#include <fmt/core.h>

#include "base/logging/log.h"
#include "base/random.h"
#include "clients/kube/object.h"

namespace muster::kube {

void record_event(const Client& client, const Doc& object, Severity severity, const std::string& reason,
                  const std::string& message) {
  constexpr size_t kLongestMessage = 1024;
  const Key subject = key_of(object);
  const Key key{
      subject.ns.empty() ? "default" : subject.ns,
      fmt::format("{}.{:016x}", dns_label(subject.name), stable_hash(uid_of(object) + reason + message))};
  const std::string now = format_time(current_time());
  Doc event = new_object(kEvents, key);
  event.add("involvedObject", Doc::object({{"apiVersion", object["apiVersion"]},
                                           {"kind", object["kind"]},
                                           {"namespace", subject.ns},
                                           {"name", subject.name},
                                           {"uid", uid_of(object)}}));
  event.add("type", severity == Severity::kWarning ? "Warning" : "Normal");
  event.add("reason", reason);
  event.add("message", message.substr(0, kLongestMessage));
  event.add("source", Doc::object({{"component", "muster"}}));
  event.add("firstTimestamp", now);
  event.add("lastTimestamp", now);
  event.add("count", 1);
  try {
    const Client brief = client.with_patience(std::chrono::seconds(1));
    if (brief.create_if_absent(kEvents, event)) return;
    brief.modify(kEvents, key, [&](Doc& earlier) {
      earlier.set("count", earlier["count"].integer() + 1);
      earlier.set("lastTimestamp", now);
    });
  } catch (const ApiError& error) {
    log_warning(fmt::format("cannot record the event {} of {}: {}", reason, subject.text(), error.what()));
  }
}

}  // namespace muster::kube
