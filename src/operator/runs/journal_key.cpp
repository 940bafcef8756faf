#include "operator/runs/journal_key.h"

#include "clients/kube/object.h"
#include "node/agent/secure_channel.h"
#include "operator/crd/definition.h"

namespace muster::runs {

std::string journal_key(const kube::Client& client) {
  constexpr size_t kShortest = 32;
  const kube::Key place{client.config().ns, kJournalKeySecret};
  std::optional<Doc> stored = client.find(kube::kSecrets, place);
  if (!stored) {
    Doc secret = kube::new_object(kube::kSecrets, place);
    crd::mark_as_ours(secret);
    secret.set("immutable", true);
    secret.set("stringData", Doc::object({{"key", make_secret()}}));
    client.create_if_absent(kube::kSecrets, secret);
    stored = client.get(kube::kSecrets, place);
  }
  std::string key = (*stored)["data"]["key"].text();
  if (key.size() < kShortest)
    throw CouldNotTest("the Secret " + place.text() + " holds no key; delete it, and the operator makes one");
  return key;
}

}  // namespace muster::runs
