#include "operator/handoff/ledger.h"

#include <algorithm>

#include "base/bytes/bytes.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "operator/crd/definition.h"
#include "run/history/convictions.h"

namespace muster::handoff {
namespace {

constexpr const char* kLedgerKey = "holds.json.gz";

}  // namespace

std::vector<Conviction> Hold::standing() const {
  if (!convictions.empty()) return convictions;
  return {{.name = node,
           .device = device,
           .reason = reason,
           .message = message,
           .category = category,
           .ns = listings.empty() ? "" : listings[0].ns,
           .backend = "kubernetes",
           .since = since,
           .across_nodes = across_nodes}};
}

Holds holds_in(const Doc& config_map) {
  const std::string packed = config_map["binaryData"][kLedgerKey].text();
  if (packed.empty()) return {};
  try {
    return from_doc<Holds>(parse_json(gunzip(from_base64(packed)), kLedgerKey));
  } catch (const InvalidInput& error) {
    throw InvalidInput("the ConfigMap " + kube::key_of(config_map).text() + " is damaged: " + error.what());
  }
}

Holds read_ledger(const kube::Client& client, const std::string& ns) {
  return holds_in(client.find(kube::kConfigMaps, {ns, kLedgerName}).value_or(Doc()));
}

void change_ledger(const kube::Client& client, const std::string& ns,
                   const std::function<void(Holds&)>& change) {
  const auto rewrite = [&](Doc& config_map) {
    Holds holds = holds_in(config_map);
    const Doc before = to_doc(holds);
    change(holds);
    if (const Doc after = to_doc(holds); after != before)
      kube::at(config_map, {"binaryData"}).set(kLedgerKey, to_base64(gzip(to_json(after))));
  };
  while (!client.modify(kube::kConfigMaps, {ns, kLedgerName}, rewrite)) {
    Doc first = kube::new_object(kube::kConfigMaps, {ns, kLedgerName});
    crd::mark_as_ours(first);
    rewrite(first);
    if (!first.has("binaryData") || client.create_if_absent(kube::kConfigMaps, first)) return;
  }
}

std::set<std::string> held_nodes(const Holds& holds) {
  std::set<std::string> nodes;
  for (const Hold& hold : holds) {
    if (!hold.released) nodes.insert(hold.node);
  }
  return nodes;
}

bool admit(Holds& holds, const Hold& charge, size_t most_nodes) {
  bool node_is_held = false;
  for (Hold& hold : holds) {
    if (hold.released || hold.node != charge.node) continue;
    node_is_held = true;
    if (!hold.same_charge(charge)) continue;
    for (const Conviction& fresh : charge.convictions) {
      const auto same = [&](const Conviction& known) { return history::same_conviction(known, fresh); };
      if (std::ranges::none_of(hold.convictions, same)) hold.convictions.push_back(fresh);
    }
    for (const Listing& listing : charge.listings) {
      if (std::ranges::count(hold.listings, listing) == 0) hold.listings.push_back(listing);
    }
    return true;
  }
  if (!node_is_held && held_nodes(holds).size() >= most_nodes) return false;
  holds.push_back(charge);
  return true;
}

kube::Informer& ledger_informer(kube::Manager& manager) {
  return manager.informer(kube::kConfigMaps, {.ns = manager.client().config().ns,
                                              .fields = std::string("metadata.name=") + kLedgerName});
}

Holds known_holds(const kube::Informer& ledger) {
  Holds holds;
  ledger.for_each([&](const Doc& config_map) { holds = holds_in(config_map); });
  return holds;
}

}  // namespace muster::handoff
