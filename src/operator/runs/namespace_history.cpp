#include "operator/runs/namespace_history.h"

#include "operator/crd/runs.h"
#include "operator/handoff/ledger.h"
#include "operator/runs/object_journal.h"

namespace muster::runs {

Doc find_sibling(const kube::Client& client, const Doc& resource, const std::string& name) {
  const auto find = [&](const std::string& wanted) {
    if (wanted.empty() || contains(wanted, "/")) return Doc();
    return client.find(kube::kind_of(resource), {kube::key_of(resource).ns, wanted}).value_or(Doc());
  };
  const Doc found = find(name);
  return crd::is_scheduled(found) ? find(found["status"]["schedule"]["lastRun"].text()) : found;
}

Run NamespaceHistory::find(const std::string& name) const {
  const Doc earlier = find_sibling(client_, resource_, name);
  if (earlier.is_null())
    throw InvalidInput("the namespace {} has no Certification named {} that has run",
                       kube::key_of(resource_).ns, name);
  if (!crd::has_ended(earlier)) throw CouldNotTest("the Certification {} has not ended", name);
  JournalReader reader(kubernetes::site_of(earlier), secret_);
  reader.read(client_);
  if (!reader.run()) throw InvalidInput("the Certification {} tested nothing", name);
  reader.run()->header.id = kube::key_of(earlier).name;
  return std::move(*reader.run());
}

std::set<std::string> NamespaceHistory::convicted_since(const Run& run, Time since) const {
  std::set<std::string> parts;
  // The namespace's users can read the journal, so it names no held node but their own.
  const std::set<std::string> held = handoff::held_nodes(handoff::read_ledger(client_, client_.config().ns));
  for (const std::string& node : nodes_of(run)) {
    if (held.contains(node)) parts.insert(node);
  }
  client_.for_each(kube::kind_of(resource_), {.ns = kube::key_of(resource_).ns}, [&](const Doc& earlier) {
    if (kube::parse_time(earlier["status"]["completionTime"].text()) < since) return;
    for (const Doc& finding : earlier["status"]["findings"].items()) {
      if (finding["convicted"].boolean()) parts.insert(finding["name"].text());
    }
  });
  return parts;
}

}  // namespace muster::runs
