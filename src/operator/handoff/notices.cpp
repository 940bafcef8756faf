#include "operator/handoff/notices.h"

#include <fmt/core.h>

#include "base/random.h"
#include "clients/kube/events.h"
#include "clients/kube/object.h"
#include "operator/crd/definition.h"
#include "operator/handoff/ledger.h"

namespace muster::handoff {
namespace {

/// Its value is the namespace of the ledger, since a cluster may have several.
constexpr const char* kLedgerLabel = "muster.dev/ledger";

Doc conviction_for(const Hold& hold, const std::string& ns) {
  const std::string reason(name_of(hold.reason));
  const std::string since = format_time(hold.since);
  const uint64_t hash = stable_hash(join(Strings{ns, hold.node, hold.category, reason, since}, " "));
  Doc object =
      kube::new_object(crd::kind_of("Conviction"),
                       {"", fmt::format("{}-{:08x}", kube::dns_label(hold.node, 54), hash & 0xffffffff)});
  kube::at(object, {"metadata", "labels", kLedgerLabel}) = ns;
  object.add("spec", Doc::object({{"node", hold.node},
                                  {"device", hold.device},
                                  {"category", hold.category},
                                  {"reason", reason},
                                  {"message", hold.message},
                                  {"since", since}}));
  return object;
}

void tell_node(const kube::Client& client, const kube::Informer& nodes, const Doc& spec, bool stands) {
  const std::optional<Doc> node = nodes.find({"", spec["node"].text()});
  if (!node) return;
  const std::string charge =
      fmt::format("{} in {}, since {}", spec["reason"].text(), spec["category"].text(), spec["since"].text());
  kube::record_event(client, *node, stands ? kube::Severity::kWarning : kube::Severity::kNormal,
                     stands ? "Convicted" : "Released",
                     stands ? charge + ": " + spec["message"].text() : "no longer " + charge);
}

void show(const kube::Client& client, const kube::Informer& nodes, const Holds& holds) {
  const kube::Kind kind = crd::kind_of("Conviction");
  std::map<std::string, Doc> wanted;
  for (const Hold& hold : holds) {
    if (hold.released) continue;
    const Doc object = conviction_for(hold, client.config().ns);
    wanted[kube::key_of(object).name] = object;
  }
  for (const Doc& shown :
       client.list(kind, {.labels = fmt::format("{}={}", kLedgerLabel, client.config().ns)})) {
    if (wanted.erase(kube::key_of(shown).name) == 0 && client.remove(kind, kube::key_of(shown)))
      tell_node(client, nodes, shown["spec"], false);
  }
  for (const auto& [name, object] : wanted) {
    if (client.create_if_absent(kind, object)) tell_node(client, nodes, object["spec"], true);
  }
}

}  // namespace

void add_notices(kube::Manager& manager) {
  kube::Informer& nodes = manager.nodes();
  kube::Informer& ledger = ledger_informer(manager);
  const auto reconcile = [&manager, &nodes, &ledger](const kube::Key& key) {
    show(manager.client(), nodes, known_holds(ledger));
    // Someone may delete a Conviction, which releases nothing.
    return ledger.find(key) ? std::optional<Duration>(std::chrono::minutes(5)) : std::nullopt;
  };
  manager.controller("convictions", reconcile).watch(ledger);
}

}  // namespace muster::handoff
